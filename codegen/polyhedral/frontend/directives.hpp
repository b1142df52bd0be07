#pragma once

// The preprocessor's lines in the program's own files. clang's tree has none of them, and nothing
// of the text that they skip, which another build of the program may well compile.

#include "codegen/polyhedral/frontend/cursor.hpp"

namespace warptune::codegen::polyhedral::frontend {

/// A line that starts with `#`, or a use of `_Pragma`, which may be through macros.
struct Directive {
  /// From the name on, such as `pragma`, `omp`, `for`. Those of a `_Pragma` have no spans.
  std::vector<Token> words;
  Span span;
  int64_t line = 0;
  /// Where the next token starts that is not in a directive.
  size_t next = 0;

  /// Empty past the last.
  std::string word(size_t index) const { return index < words.size() ? words[index].text : ""; }
  bool opens_group() const { return word(0).starts_with("if"); }
  bool continues_group() const { return word(0).starts_with("el"); }
  bool closes_group() const { return word(0) == "endif"; }
};

struct ScannedFile {
  CXFile file = nullptr;
  std::string text;
  std::vector<Token> tokens;
  std::vector<Directive> directives;
  std::vector<Span> skipped;

  bool skips(size_t offset) const;
  /// Whether each `#if` in `span` has its `#else` and `#endif` there, and the other way round.
  bool is_balanced(Span span) const;
};

/// The files of `unit` that are not the system's, the main one first.
std::vector<ScannedFile> scan_files(CXTranslationUnit unit);

/// The index after the parenthesis that closes `tokens[open]`; `open` if that is none.
size_t after_parentheses(const std::vector<Token>& tokens, size_t open);

}  // namespace warptune::codegen::polyhedral::frontend
