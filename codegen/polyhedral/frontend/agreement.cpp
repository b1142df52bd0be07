// A macro that is one number is compared with that number. For all else, each branch of an `#if`
// that matters defines a mark, and a function at the end of the file tests that the build has seen
// the same marks as the parser would.

#include "codegen/polyhedral/frontend/agreement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_set>

#include "core/text.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

bool is_conditional(const Directive& directive) {
  return directive.opens_group() || directive.continues_group() || directive.closes_group();
}

/// The directive that starts the innermost branch around `offset`, or null.
const Directive* branch_around(const ScannedFile& file, size_t offset) {
  int64_t depth = 0;
  for (const Directive& directive : file.directives | std::views::reverse) {
    if (directive.span.begin >= offset) continue;
    if (depth == 0 && (directive.opens_group() || directive.continues_group())) return &directive;
    if (directive.closes_group()) ++depth;
    if (directive.opens_group()) --depth;
  }
  return nullptr;
}

/// Finds all the text that a region's meaning comes from.
class Dependencies {
 public:
  Dependencies(const Unit& unit, const Site& site) : unit_(unit), site_(site) {
    add_text(unit.files().front(), site.span);
    Cursors pending = site.statements;
    while (!pending.empty()) {
      const Cursor code = pending.back();
      pending.pop_back();
      for_each_below(code, [&](Cursor part) {
        if (part.kind == CXCursor_DeclRefExpr || part.kind == CXCursor_TypeRef)
          add_declaration(clang_getCursorReferenced(part), pending);
      });
    }
    while (!unread_.empty()) {
      const std::string name = unread_.back();
      unread_.pop_back();
      add_macro(name);
      if (unread_.empty() && names_.contains("##")) add_pasted_names();
    }
  }

  /// For each branch that matters, by its file's number and its place: whether it was taken.
  std::map<std::pair<size_t, size_t>, bool> branches;
  /// The macros that are one number, and that number.
  std::map<std::string, std::string> numbers;

 private:
  void add_name(const std::string& name) {
    if (names_.insert(name).second) unread_.push_back(name);
  }

  /// `##` may make a macro's name of any two tokens that are in use.
  void add_pasted_names() {
    for (const auto& [name, definitions] : macros_) {
      for (size_t cut = 1; cut < name.size(); ++cut) {
        if (names_.contains(name.substr(0, cut)) && names_.contains(name.substr(cut)))
          add_name(name);
      }
    }
  }

  void add_branch(const ScannedFile& file, size_t offset) {
    if (const Directive* branch = branch_around(file, offset))
      branches[{&file - unit_.files().data(), branch->span.end}] = !file.skips(offset);
  }

  /// What is at `offset` is there only in a build that takes its branch, and includes its file.
  void add_place(const ScannedFile& file, size_t offset) {
    add_branch(file, offset);
    if (!reached_.insert(&file).second) return;
    for (const Cursor top : unit_.top_level()) {
      if (top.kind != CXCursor_InclusionDirective ||
          unit_.scanned(clang_getIncludedFile(top)) != &file)
        continue;
      const Position place = position_of(top);
      if (const ScannedFile* includer = unit_.scanned(place.file))
        return add_place(*includer, place.offset);
    }
  }

  void add_text(const ScannedFile& file, Span span) {
    const auto first = std::ranges::lower_bound(file.tokens, span.begin, {},
                                                [](const Token& t) { return t.span.begin; });
    auto directive = std::ranges::lower_bound(file.directives, span.begin, {},
                                              [](const Directive& d) { return d.span.begin; });
    bool in_new_branch = false;
    int64_t depth = 0;
    // A span may end at a macro's name, before its arguments.
    for (auto token = first; token != file.tokens.end(); ++token) {
      const size_t offset = token->span.begin;
      if (offset >= span.end && depth <= 0 && token->text != "(") break;
      for (; directive != file.directives.end() && directive->span.end <= offset; ++directive)
        in_new_branch = in_new_branch || is_conditional(*directive);
      if (directive != file.directives.end() && directive->span.holds(offset) &&
          (file.text[directive->span.begin] == '#' || token->text == "_Pragma"))
        continue;
      if (std::exchange(in_new_branch, false) && !holds_site(file, offset))
        add_branch(file, offset);
      if (token->text == "(") ++depth;
      if (token->text == ")") --depth;
      if (!file.skips(offset) && !is_only_pragma(file, directive, offset)) add_name(token->text);
    }
  }

  /// A macro that stands for a pragma changes no value, and is often defined under `_OPENMP`.
  bool is_only_pragma(const ScannedFile& file, std::vector<Directive>::const_iterator directive,
                      size_t offset) const {
    if (directive == file.directives.end() || !directive->span.holds(offset)) return false;
    const auto starts_there = [&](Cursor part) {
      return span_of(part).begin == directive->span.begin;
    };
    return !any_below(site_.function, starts_there) &&
           std::ranges::none_of(seen_, [&](Cursor c) { return any_below(c, starts_there); });
  }

  /// The branch that holds the region needs no test: without it, there is no call either.
  bool holds_site(const ScannedFile& file, size_t offset) const {
    return &file == unit_.files().data() &&
           branch_around(file, offset) == branch_around(file, site_.span.begin);
  }

  void add_declaration(Cursor declaration, Cursors& pending) {
    if (declaration.kind == CXCursor_EnumConstantDecl)
      declaration = clang_getCursorSemanticParent(declaration);
    if (const Cursor definition = clang_getCursorDefinition(declaration); !is_null(definition))
      declaration = definition;
    const ScannedFile* file = unit_.scanned(position_of(declaration).file);
    if (file == nullptr || !seen_.insert(declaration).second) return;
    Span span = span_of(declaration);
    Cursors parts = children_of(declaration);
    // Kernels get the value of a variable when they run, unless it is a constant.
    const Cursor initialiser = clang_Cursor_getVarDeclInitializer(declaration);
    if (!is_null(initialiser) && clang_isConstQualifiedType(type_of(declaration)) == 0 &&
        span_of(initialiser).begin > span.begin && !is_array(type_of(declaration))) {
      span.end = span_of(initialiser).begin - 1;
      parts.pop_back();
    }
    if (!holds_site(*file, span.begin)) add_place(*file, span.begin);
    add_text(*file, span);
    append(pending, parts);
  }

  /// The number that the macro is wherever the region could use it, or nothing.
  std::string number_of(const std::string& name) const {
    std::vector<Token> tokens;
    bool passed = false;
    // The preprocessor's record is in source order.
    for (const Cursor top : unit_.top_level()) {
      if (clang_isPreprocessing(top.kind) == 0) continue;
      passed = passed || (unit_.in_main_file(top) && position_of(top).offset >= site_.span.begin);
      if (top.kind != CXCursor_MacroDefinition || name_of(top) != name) continue;
      const bool in_library = position_of(top).file != nullptr && in_system_header(top);
      if (passed || in_library || !tokens.empty()) return "";
      tokens = tokens_of(unit_.get(), clang_getCursorExtent(top));
    }
    const bool is_number =
        tokens.size() == 2 && std::isdigit(static_cast<unsigned char>(tokens[1].text[0])) != 0;
    return is_number ? tokens[1].text : "";
  }

  void add_macro(const std::string& name) {
    if (!macros_.contains(name)) return;
    std::vector<std::pair<const ScannedFile*, const Directive*>> lines;
    bool undefined = false;
    for (const ScannedFile& file : unit_.files()) {
      for (const Directive& directive : file.directives) {
        const bool undefines = directive.word(0) == "undef";
        if ((!undefines && directive.word(0) != "define") || directive.word(1) != name) continue;
        lines.emplace_back(&file, &directive);
        undefined = undefined || undefines;
      }
    }
    if (const std::string number = undefined ? "" : number_of(name); !number.empty()) {
      numbers[name] = number;
      return add_name(number);
    }
    for (const auto& [file, directive] : lines) add_place(*file, directive->span.begin);
    for (const Cursor definition : macros_.at(name)) {
      for (const Token& token : tokens_of(unit_.get(), clang_getCursorExtent(definition)))
        add_name(token.text);
    }
  }

  /// The definitions of each macro that is not a library's. One that the parser skipped has none.
  static std::map<std::string, Cursors> macros_of(const Unit& unit) {
    std::map<std::string, Cursors> macros;
    for (const Cursor top : unit.top_level()) {
      if (top.kind == CXCursor_MacroDefinition &&
          (position_of(top).file == nullptr || !in_system_header(top)))
        macros[name_of(top)].push_back(top);
    }
    for (const ScannedFile& file : unit.files()) {
      for (const Directive& directive : file.directives) {
        if (directive.word(0) == "define") macros.try_emplace(directive.word(1));
      }
    }
    return macros;
  }

  const Unit& unit_;
  const Site& site_;
  const std::map<std::string, Cursors> macros_ = macros_of(unit_);
  std::unordered_set<Cursor, CursorHash, CursorEqual> seen_;
  std::set<const ScannedFile*> reached_;
  std::set<std::string> names_;
  std::vector<std::string> unread_;
};

}  // namespace

std::vector<std::string> agreement_conditions(const Unit& unit, const Site& site,
                                              std::vector<FileEdit>& edits) {
  const Dependencies dependencies(unit, site);
  std::vector<std::string> conditions;
  for (const auto& [name, number] : dependencies.numbers) {
    conditions.push_back(fmt::format(
        "({0}) == {1} && __builtin_types_compatible_p(__typeof__({0}), __typeof__({1}))", name,
        number));
  }
  if (dependencies.branches.empty()) return conditions;

  const auto insert = [&](const ScannedFile& file, size_t place, const std::string& text) {
    if (std::ranges::none_of(edits, [&](const FileEdit& known) { return known.edit.text == text; }))
      edits.push_back({file.file, {place, place, text}});
  };
  // Marks are numbered by lines, which do not depend on how those end.
  const auto line_at = [](const ScannedFile& file, size_t place) {
    return 1 + std::ranges::count(std::string_view(file.text).substr(0, place), '\n');
  };
  std::vector<std::string> tests;
  for (const auto& [branch, taken] : dependencies.branches) {
    const ScannedFile& file = unit.files()[branch.first];
    const std::string mark =
        fmt::format("WT_BRANCH_{}_{}", branch.first, line_at(file, branch.second));
    insert(file, branch.second, "\n#define " + mark);
    tests.push_back(fmt::format("{}defined({})", taken ? "" : "!", mark));
  }
  const ScannedFile& main = unit.files().front();
  const std::string function = fmt::format("wt_built_as_parsed{}", line_at(main, site.span.begin));
  insert(main, span_of(site.function).begin, fmt::format("static int {}(void);\n", function));
  insert(
      main, main.text.size(),
      fmt::format("\nstatic int {}(void) {{\n#if {}\n  return 1;\n#else\n  return 0;\n#endif\n}}\n",
                  function, join(tests, " && \\\n    ")));
  conditions.push_back(function + "()");
  return conditions;
}

}  // namespace warptune::codegen::polyhedral::frontend
