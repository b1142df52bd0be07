#include "codegen/polyhedral/frontend/cursor.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace warptune::codegen::polyhedral::frontend {

std::string take(CXString text) {
  const char* characters = clang_getCString(text);
  std::string result = characters == nullptr ? "" : characters;
  clang_disposeString(text);
  return result;
}

std::string name_of(Cursor cursor) { return take(clang_getCursorSpelling(cursor)); }

Position position_of(CXSourceLocation location) {
  CXFile file = nullptr;
  unsigned line = 0;
  unsigned offset = 0;
  clang_getExpansionLocation(location, &file, &line, nullptr, &offset);
  return {file, line, offset};
}

Position position_of(Cursor cursor) { return position_of(clang_getCursorLocation(cursor)); }

Span span_of(Cursor cursor) {
  const CXSourceRange range = clang_getCursorExtent(cursor);
  const size_t begin = position_of(clang_getRangeStart(range)).offset;
  return {begin, std::max(begin + 1, position_of(clang_getRangeEnd(range)).offset)};
}

bool in_system_header(Cursor cursor) {
  return clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)) != 0;
}

std::vector<Token> tokens_of(CXTranslationUnit unit, CXSourceRange range) {
  CXToken* raw = nullptr;
  unsigned count = 0;
  clang_tokenize(unit, range, &raw, &count);
  std::vector<Token> tokens;
  for (const CXToken token : std::span(raw, count)) {
    if (clang_getTokenKind(token) == CXToken_Comment) continue;
    const CXSourceRange extent = clang_getTokenExtent(unit, token);
    const Position begin = position_of(clang_getRangeStart(extent));
    tokens.push_back({take(clang_getTokenSpelling(unit, token)),
                      {begin.offset, position_of(clang_getRangeEnd(extent)).offset},
                      begin.line});
  }
  clang_disposeTokens(unit, raw, count);
  return tokens;
}

Cursors children_of(Cursor cursor) {
  Cursors children;
  clang_visitChildren(
      cursor,
      [](Cursor child, Cursor, CXClientData data) {
        static_cast<Cursors*>(data)->push_back(child);
        return CXChildVisit_Continue;
      },
      &children);
  return children;
}

Cursors operands_of(Cursor cursor) {
  Cursors children = children_of(cursor);
  std::erase_if(children, [](Cursor child) { return clang_isExpression(child.kind) == 0; });
  return children;
}

Cursors arguments_of(Cursor call) {
  Cursors arguments;
  for (int i = 0; i < clang_Cursor_getNumArguments(call); ++i) {
    arguments.push_back(clang_Cursor_getArgument(call, i));
  }
  return arguments;
}

bool any_below(Cursor cursor, const std::function<bool(Cursor)>& predicate) {
  for (Cursors pending = {cursor}; !pending.empty();) {
    const Cursor next = pending.back();
    pending.pop_back();
    if (predicate(next)) return true;
    std::ranges::copy(children_of(next), std::back_inserter(pending));
  }
  return false;
}

void for_each_below(Cursor cursor, const std::function<void(Cursor)>& visit) {
  any_below(cursor, [&](Cursor part) {
    visit(part);
    return false;
  });
}

Cursors path_to(Cursor outer, size_t offset) {
  for (Cursors path = {outer};;) {
    const Cursors children = children_of(path.back());
    const auto inner =
        std::ranges::find_if(children, [&](Cursor c) { return span_of(c).holds(offset); });
    if (inner == children.end()) return path;
    path.push_back(*inner);
  }
}

Cursor stripped(Cursor cursor) {
  while (cursor.kind == CXCursor_ParenExpr || cursor.kind == CXCursor_UnexposedExpr) {
    const Cursors operands = operands_of(cursor);
    if (operands.size() != 1) break;
    cursor = operands[0];
  }
  return cursor;
}

Cursor declaration_of(Cursor cursor) {
  return clang_getCanonicalCursor(clang_getCursorReferenced(cursor));
}

bool names(Cursor expression, Cursor declaration) {
  return expression.kind == CXCursor_DeclRefExpr &&
         CursorEqual()(declaration_of(expression), declaration);
}

std::string operator_of(Cursor cursor) {
  if (cursor.kind == CXCursor_UnaryOperator) {
    return take(clang_getUnaryOperatorKindSpelling(clang_getCursorUnaryOperatorKind(cursor)));
  }
  if (cursor.kind != CXCursor_BinaryOperator && cursor.kind != CXCursor_CompoundAssignOperator)
    return "";
  return take(clang_getBinaryOperatorKindSpelling(clang_getCursorBinaryOperatorKind(cursor)));
}

CXType type_of(Cursor cursor) { return clang_getCanonicalType(clang_getCursorType(cursor)); }

bool is_array(CXType type) {
  return type.kind == CXType_ConstantArray || type.kind == CXType_VariableArray ||
         type.kind == CXType_IncompleteArray;
}

CXType pointee_of(CXType type) {
  return clang_getCanonicalType(is_array(type) ? clang_getArrayElementType(type)
                                               : clang_getPointeeType(type));
}

Cursors fields_of(CXType type) {
  Cursors fields;
  clang_Type_visitFields(
      type,
      [](Cursor field, CXClientData data) {
        static_cast<Cursors*>(data)->push_back(field);
        return CXVisit_Continue;
      },
      &fields);
  return fields;
}

Cursors statements_of(Cursor code) {
  return code.kind == CXCursor_CompoundStmt ? children_of(code) : Cursors{code};
}

Cursors parts_of_for(Cursor loop) {
  Cursors children = children_of(loop);
  if (children.size() == 4) return children;
  // libclang leaves out what is missing, so the semicolons must tell which parts these are.
  std::vector<size_t> semicolons;
  const auto tokens = tokens_of(clang_Cursor_getTranslationUnit(loop), clang_getCursorExtent(loop));
  for (const Token& token : tokens) {
    if (token.text == ";") semicolons.push_back(token.span.begin);
  }
  Cursors parts(3, clang_getNullCursor());
  for (size_t i = 0; i + 1 < children.size(); ++i) {
    if (semicolons.size() < 2 || tokens[0].span.begin != span_of(loop).begin ||
        tokens[0].text != "for") {
      refuse(loop, "a `for` loop from a macro, with a part left out", "write the loop out");
    }
    const size_t begin = span_of(children[i]).begin;
    parts[(begin > semicolons[0] ? 1 : 0) + (begin > semicolons[1] ? 1 : 0)] = children[i];
  }
  parts.push_back(children.back());
  return parts;
}

void refuse(Cursor cursor, const std::string& construct, const std::string& remedy) {
  const Position position = position_of(cursor);
  throw InputError("{}:{}: cannot offload {}; {}", take(clang_getFileName(position.file)),
                   position.line, construct, remedy);
}

}  // namespace warptune::codegen::polyhedral::frontend
