#pragma once

// Small conveniences over libclang's C interface.

#include <clang-c/Index.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "codegen/polyhedral/scop.hpp"

namespace warptune::codegen::polyhedral::frontend {

using Cursor = CXCursor;
using Cursors = std::vector<Cursor>;

struct CursorHash {
  size_t operator()(Cursor cursor) const { return clang_hashCursor(cursor); }
};
struct CursorEqual {
  bool operator()(Cursor a, Cursor b) const { return clang_equalCursors(a, b) != 0; }
};

/// Bytes of a file. For text that a macro made, they are those of the macro's use.
struct Span {
  size_t begin = 0;
  size_t end = 0;
  bool holds(size_t offset) const { return begin <= offset && offset < end; }
};

struct Position {
  CXFile file = nullptr;
  int64_t line = 0;
  size_t offset = 0;
};

struct Token {
  std::string text;
  Span span;
  int64_t line = 0;
};

std::string take(CXString text);
std::string name_of(Cursor cursor);
Position position_of(CXSourceLocation location);
Position position_of(Cursor cursor);
Span span_of(Cursor cursor);
bool in_system_header(Cursor cursor);
/// Without comments.
std::vector<Token> tokens_of(CXTranslationUnit unit, CXSourceRange range);

Cursors children_of(Cursor cursor);
/// The children that are expressions.
Cursors operands_of(Cursor cursor);
/// Those of a call, or the parameters of a function.
Cursors arguments_of(Cursor call);
bool any_below(Cursor cursor, const std::function<bool(Cursor)>& predicate);
void for_each_below(Cursor cursor, const std::function<void(Cursor)>& visit);
/// `outer` and each part of it that holds the byte at `offset`, from the outside in.
Cursors path_to(Cursor outer, size_t offset);
/// Looks through parentheses and implicit conversions.
Cursor stripped(Cursor cursor);
/// The first declaration of what `cursor` names or declares.
Cursor declaration_of(Cursor cursor);
bool names(Cursor expression, Cursor declaration);
/// The spelling of a unary or binary operator.
std::string operator_of(Cursor cursor);
CXType type_of(Cursor cursor);
bool is_array(CXType type);
/// Also of an array that stands for a pointer, as a parameter does.
CXType pointee_of(CXType type);
Cursors fields_of(CXType type);
/// The statements of a block, or `code` alone.
Cursors statements_of(Cursor code);
inline bool is_null(Cursor cursor) { return clang_Cursor_isNull(cursor) != 0; }

/// The first part, condition, step and body of a `for`; a missing one is the null cursor.
Cursors parts_of_for(Cursor loop);

/// Throws InputError with the file and line of `cursor`.
[[noreturn]] void refuse(Cursor cursor, const std::string& construct, const std::string& remedy);

}  // namespace warptune::codegen::polyhedral::frontend
