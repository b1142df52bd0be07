#include "codegen/polyhedral/frontend/unit.hpp"

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

constexpr size_t largest_source = size_t{16} << 20;
constexpr size_t most_errors_shown = 5;

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::vector<Span> skipped_spans(CXTranslationUnit unit, CXFile file) {
  CXSourceRangeList* list = clang_getSkippedRanges(unit, file);
  std::vector<Span> spans =
      map_to_vector(std::span(list->ranges, list->count), [](CXSourceRange range) {
        return Span{position_of(clang_getRangeStart(range)).offset,
                    position_of(clang_getRangeEnd(range)).offset};
      });
  clang_disposeSourceRangeList(list);
  return spans;
}

/// The tokens of the directive that starts at `first`, which backslashes may continue.
std::span<const Token> directive_at(std::span<const Token> tokens, size_t first,
                                    std::string_view text) {
  size_t end = first + 1;
  for (; end < tokens.size(); ++end) {
    const size_t from = tokens[end - 1].span.end;
    const std::string gap =
        replace_all(std::string(text.substr(from, tokens[end].span.begin - from)), "\r\n", "\n");
    if (replace_all(gap, "\\\n", "").find_first_of("\r\n") != std::string::npos) break;
  }
  return tokens.subspan(first, end - first);
}

}  // namespace

Unit::Unit(std::string path, std::vector<std::string> flags)
    : path_(std::move(path)),
      flags_(std::move(flags)),
      text_(read_file(path_, largest_source)),
      index_(clang_createIndex(0, 0), clang_disposeIndex) {
  // What GCC only warns of must not stop us either.
  append(flags_,
         {"-xc", "-w", "-Wno-error=implicit-function-declaration", "-Wno-error=implicit-int",
          "-Wno-error=int-conversion", "-Wno-error=incompatible-function-pointer-types"});
  if (std::filesystem::exists(WARPTUNE_CLANG_RESOURCES)) {
    append(flags_, {"-resource-dir", WARPTUNE_CLANG_RESOURCES});
  }
  parse(text_);
  pragmas_ = pragmas_of(main_);
  std::vector<Edit> calls;
  for (const auto& [kind, span, line, argument, next] : pragmas_) {
    if (kind != PragmaKind::assume) continue;
    // The call is shorter than the pragma, and is padded so that nothing else moves.
    calls.push_back(
        {span.begin, span.end,
         fmt::format("{:{}}", "__builtin_assume(" + argument + ");", span.end - span.begin)});
  }
  if (!calls.empty()) parse(apply_edits(text_, calls));
  throw_errors();
}

void Unit::parse(const std::string& text) {
  const auto argv = map_to_vector(flags_, std::mem_fn(&std::string::c_str));
  CXUnsavedFile unsaved = {path_.c_str(), text.data(), text.size()};
  CXTranslationUnit unit = nullptr;
  if (clang_parseTranslationUnit2(
          index_.get(), path_.c_str(), argv.data(), static_cast<int>(argv.size()), &unsaved, 1,
          CXTranslationUnit_DetailedPreprocessingRecord, &unit) != CXError_Success) {
    throw InputError("{}: clang cannot parse this with {}", path_, join(flags_, " "));
  }
  unit_ = {unit, clang_disposeTranslationUnit};
  main_ = clang_getFile(unit, path_.c_str());
  top_level_ = children_of(clang_getTranslationUnitCursor(unit));
}

void Unit::throw_errors() const {
  std::vector<std::string> errors;
  for (unsigned i = 0; i < clang_getNumDiagnostics(get()) && errors.size() < most_errors_shown;
       ++i) {
    const std::shared_ptr<void> diagnostic(clang_getDiagnostic(get(), i), clang_disposeDiagnostic);
    if (clang_getDiagnosticSeverity(diagnostic.get()) < CXDiagnostic_Error) continue;
    errors.push_back(take(clang_formatDiagnostic(
        diagnostic.get(), CXDiagnostic_DisplaySourceLocation | CXDiagnostic_DisplayColumn)));
    if (errors.back().ends_with("file not found")) errors.back() += "; name its folder with -I";
  }
  if (!errors.empty()) throw InputError("{}", join(errors, "\n"));
}

bool Unit::in_main_file(Cursor cursor) const {
  return clang_File_isEqual(position_of(cursor).file, main_) != 0;
}

std::string Unit::contents_of(CXFile file) const {
  if (clang_File_isEqual(file, main_) != 0) return text_;
  size_t size = 0;
  const char* contents = clang_getFileContents(get(), file, &size);
  return {contents, size};
}

std::vector<Pragma> Unit::pragmas_of(CXFile file) const {
  const std::string text = contents_of(file);
  const std::vector<Span> skipped = skipped_spans(get(), file);
  const std::vector<Token> tokens = tokens_of(
      get(),
      clang_getRange(clang_getLocationForOffset(get(), file, 0),
                     clang_getLocationForOffset(get(), file, static_cast<unsigned>(text.size()))));
  std::vector<Pragma> pragmas;
  for (size_t i = 0; i + 2 < tokens.size(); ++i) {
    if (tokens[i].text != "#" || tokens[i + 1].text != "pragma" ||
        std::ranges::any_of(skipped,
                            [&](const Span& span) { return span.holds(tokens[i].span.begin); })) {
      continue;
    }
    const std::span<const Token> words = directive_at(tokens, i, text);
    const auto word = [&](size_t at) {
      return at < words.size() ? lower_case(words[at].text) : "";
    };
    const bool prefixed = word(2) == "warptune" || word(2) == "pencil";
    const size_t name = prefixed ? 3 : 2;
    const std::optional<PragmaKind> kind = enum_named<PragmaKind>(word(name));
    const bool known = kind && prefixed == (*kind >= PragmaKind::independent);
    if (!known && word(2) == "warptune") {
      throw InputError("{}:{}: unknown pragma 'warptune {}'; there are `independent` and `assume`",
                       take(clang_getFileName(file)), tokens[i].line, word(name));
    }
    if (!known) continue;
    const size_t after = i + words.size();
    const size_t end = words.back().span.end;
    const size_t argument = name + 1 < words.size() ? words[name + 1].span.begin : end;
    pragmas.push_back({*kind,
                       {words[0].span.begin, end},
                       tokens[i].line,
                       text.substr(argument, end - argument),
                       after < tokens.size() ? tokens[after].span.begin : text.size()});
  }
  return pragmas;
}

std::vector<std::string> Unit::macro_conditions(const std::vector<Span>& spans) const {
  std::map<std::string, Cursor> definitions;
  std::set<std::string> used;
  // The preprocessor's record is in source order, so this stops at the definitions that count.
  for (const Cursor cursor : top_level_) {
    if (clang_isPreprocessing(cursor.kind) == 0 || in_system_header(cursor)) continue;
    const bool in_main = in_main_file(cursor);
    const size_t offset = position_of(cursor).offset;
    if (in_main && offset >= spans[0].end) break;
    if (cursor.kind == CXCursor_MacroDefinition && !(in_main && offset >= spans[0].begin)) {
      definitions.insert_or_assign(name_of(cursor), cursor);
    }
    if (cursor.kind == CXCursor_MacroExpansion && in_main &&
        std::ranges::any_of(spans, [&](const Span& span) { return span.holds(offset); })) {
      used.insert(name_of(cursor));
    }
  }
  std::vector<std::string> conditions;
  for (std::vector<std::string> pending(used.begin(), used.end()); !pending.empty();) {
    const auto found = definitions.find(pending.back());
    pending.pop_back();
    if (found == definitions.end()) continue;
    const auto tokens = tokens_of(get(), clang_getCursorExtent(found->second));
    if (tokens.size() == 2 && std::isdigit(static_cast<unsigned char>(tokens[1].text[0])) != 0) {
      conditions.push_back(fmt::format("({}) == {}", found->first, tokens[1].text));
    }
    for (const Token& token : tokens) {
      if (used.insert(token.text).second) pending.push_back(token.text);
    }
  }
  return conditions;
}

}  // namespace warptune::codegen::polyhedral::frontend
