#pragma once

#include <map>

#include "codegen/polyhedral/frontend/directives.hpp"

namespace warptune::codegen::polyhedral::frontend {

/// `independent` and `assume` follow `#pragma warptune`; the first also `#pragma pencil`.
WARPTUNE_ENUM(PragmaKind, scop, endscop, independent, assume)

struct Pragma {
  PragmaKind kind;
  Span span;
  int64_t line = 0;
  /// The text after its name.
  std::string argument;
  /// Where the next token starts that is not in a directive.
  size_t next = 0;
};

/// One parsed C file. In its tree, an `assume` pragma is a call of `__builtin_assume`.
class Unit {
 public:
  /// Throws InputError with the compiler's first errors.
  Unit(std::string path, std::vector<std::string> flags);

  const std::string& path() const { return path_; }
  const std::string& text() const { return text_; }
  CXTranslationUnit get() const { return unit_.get(); }
  const Cursors& top_level() const { return top_level_; }
  const std::vector<Pragma>& pragmas() const { return pragmas_; }
  /// The program's own files, the main one first.
  const std::vector<ScannedFile>& files() const { return files_; }
  /// Null unless it is one of `files()`.
  const ScannedFile* scanned(CXFile file) const;
  bool in_main_file(Cursor cursor) const;
  /// Our pragmas in one of the unit's files, but for those that the preprocessor skips.
  std::vector<Pragma> pragmas_of(CXFile file) const;
  std::string contents_of(CXFile file) const;

 private:
  void parse(const std::string& text);
  std::vector<std::string> errors() const;
  void supply_openmp_header();

  std::string path_;
  std::vector<std::string> flags_;
  std::string text_;
  std::shared_ptr<void> index_;
  std::shared_ptr<CXTranslationUnitImpl> unit_;
  CXFile main_ = nullptr;
  Cursors top_level_;
  std::vector<ScannedFile> files_;
  std::vector<Pragma> pragmas_;
  /// The text of `omp.h`, if clang has none of its own.
  std::string openmp_header_;
};

}  // namespace warptune::codegen::polyhedral::frontend
