#include "codegen/polyhedral/frontend/unit.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/host_compiler.hpp"
#include "core/process.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

constexpr size_t largest_source = size_t{16} << 20;
constexpr size_t most_errors_shown = 5;
/// It exists only in the memory of this process.
constexpr const char* supplied_folder = "/warptune-supplied";
constexpr const char* supplied_header = "/warptune-supplied/omp.h";

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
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
  if (contains(join(errors()), "'omp.h' file not found")) supply_openmp_header();
  files_ = scan_files(get());
  pragmas_ = pragmas_of(main_);
  std::vector<Edit> calls;
  for (const auto& [kind, span, line, argument, next] : pragmas_) {
    if (kind != PragmaKind::assume) continue;
    // The call is shorter than the pragma, and is padded so that nothing else moves.
    calls.push_back(
        {span.begin, span.end,
         fmt::format("{:{}}", "__builtin_assume(" + argument + ");", span.end - span.begin)});
  }
  if (!calls.empty()) {
    parse(apply_edits(text_, calls));
    files_ = scan_files(get());
  }
  if (const auto found = errors(); !found.empty()) throw InputError("{}", join(found, "\n"));
}

/// Parses again with the header of the host's compiler, less an attribute that clang rejects.
void Unit::supply_openmp_header() {
  std::string path;
  try {
    path = trim(run_command(host_compiler({"-print-file-name=include/omp.h"}), Seconds(20)).out);
  } catch (const EnvironmentError&) {
    return;  // With no compiler here, the header stays missing, which is reported.
  }
  if (!path.starts_with('/')) return;
  openmp_header_ =
      fmt::format("#define __malloc__(...)\n#include \"{}\"\n#undef __malloc__\n", path);
  append(flags_, {"-isystem", supplied_folder});
  parse(text_);
}

void Unit::parse(const std::string& text) {
  const auto argv = map_to_vector(flags_, std::mem_fn(&std::string::c_str));
  std::vector<CXUnsavedFile> unsaved = {{path_.c_str(), text.data(), text.size()}};
  if (!openmp_header_.empty())
    unsaved.push_back({supplied_header, openmp_header_.data(), openmp_header_.size()});
  CXTranslationUnit unit = nullptr;
  if (clang_parseTranslationUnit2(
          index_.get(), path_.c_str(), argv.data(), static_cast<int>(argv.size()), unsaved.data(),
          static_cast<unsigned>(unsaved.size()), CXTranslationUnit_DetailedPreprocessingRecord,
          &unit) != CXError_Success) {
    throw InputError("{}: clang cannot parse this with {}", path_, join(flags_, " "));
  }
  unit_ = {unit, clang_disposeTranslationUnit};
  main_ = clang_getFile(unit, path_.c_str());
  top_level_ = children_of(clang_getTranslationUnitCursor(unit));
}

std::vector<std::string> Unit::errors() const {
  std::vector<std::string> errors;
  for (unsigned i = 0; i < clang_getNumDiagnostics(get()) && errors.size() < most_errors_shown;
       ++i) {
    const std::shared_ptr<void> diagnostic(clang_getDiagnostic(get(), i), clang_disposeDiagnostic);
    if (clang_getDiagnosticSeverity(diagnostic.get()) < CXDiagnostic_Error) continue;
    errors.push_back(take(clang_formatDiagnostic(
        diagnostic.get(), CXDiagnostic_DisplaySourceLocation | CXDiagnostic_DisplayColumn)));
    if (errors.back().ends_with("file not found")) errors.back() += "; name its folder with -I";
  }
  return errors;
}

const ScannedFile* Unit::scanned(CXFile file) const {
  const auto found = std::ranges::find_if(
      files_, [&](const ScannedFile& own) { return clang_File_isEqual(own.file, file) != 0; });
  return found == files_.end() ? nullptr : &*found;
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
  std::vector<Pragma> pragmas;
  const ScannedFile* own = scanned(file);
  if (own == nullptr) return pragmas;
  for (const Directive& directive : own->directives) {
    if (directive.word(0) != "pragma" || own->skips(directive.span.begin)) continue;
    const auto word = [&](size_t at) { return lower_case(directive.word(at)); };
    const bool prefixed = word(1) == "warptune" || word(1) == "pencil";
    const size_t name = prefixed ? 2 : 1;
    const std::optional<PragmaKind> kind = enum_named<PragmaKind>(word(name));
    const bool known = kind && prefixed == (*kind >= PragmaKind::independent);
    if (!known && word(1) == "warptune") {
      throw InputError("{}:{}: unknown pragma 'warptune {}'; there are `independent` and `assume`",
                       take(clang_getFileName(file)), directive.line, word(name));
    }
    if (!known) continue;
    const size_t end = directive.span.end;
    const size_t argument =
        name + 1 < directive.words.size() ? directive.words[name + 1].span.begin : end;
    pragmas.push_back({*kind, directive.span, directive.line,
                       own->text.substr(argument, end - argument), directive.next});
  }
  return pragmas;
}

}  // namespace warptune::codegen::polyhedral::frontend
