#include "codegen/polyhedral/frontend/callers.hpp"

#include <algorithm>

#include "codegen/polyhedral/frontend/types.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

bool is_among(Cursor declaration, const Cursors& others) {
  return std::ranges::any_of(
      others, [&](Cursor other) { return CursorEqual()(declaration_of(other), declaration); });
}

/// Each call names its function once, so any further mention takes an address.
bool takes_address(Cursor code, const Cursors& functions) {
  int64_t surplus = 0;
  for_each_below(code, [&](Cursor part) {
    if (part.kind == CXCursor_DeclRefExpr && is_among(declaration_of(part), functions)) ++surplus;
    if (calls_any(part, functions)) --surplus;
  });
  return surplus > 0;
}

}  // namespace

Cursors own_definitions(const Unit& unit) {
  Cursors found = unit.top_level();
  std::erase_if(found, [](Cursor top) {
    const bool is_function =
        top.kind == CXCursor_FunctionDecl && clang_isCursorDefinition(top) != 0;
    return (!is_function && top.kind != CXCursor_VarDecl) || in_system_header(top);
  });
  return found;
}

bool is_whole_program(const Unit& unit) {
  const auto is_elsewhere = [](Cursor part) {
    if (part.kind != CXCursor_DeclRefExpr) return false;
    const Cursor meant = declaration_of(part);
    return clang_getCursorLinkage(meant) == CXLinkage_External && !in_system_header(meant) &&
           is_null(clang_getCursorDefinition(meant)) && !name_of(meant).starts_with("__builtin_") &&
           (meant.kind == CXCursor_FunctionDecl || type_of(meant).kind == CXType_Pointer);
  };
  const Cursors definitions = own_definitions(unit);
  return std::ranges::any_of(definitions, [](Cursor top) { return name_of(top) == "main"; }) &&
         std::ranges::none_of(definitions,
                              [&](Cursor top) { return any_below(top, is_elsewhere); });
}

bool calls_any(Cursor code, const Cursors& functions) {
  return code.kind == CXCursor_CallExpr && is_among(declaration_of(code), functions);
}

std::optional<Cursors> with_callers(const Unit& unit, Cursor function) {
  const Cursors definitions = own_definitions(unit);
  Cursors found = {function};
  for (size_t known = 0; known != found.size();) {
    known = found.size();
    for (const Cursor top : definitions) {
      if (!is_among(declaration_of(top), found) &&
          any_below(top, [&](Cursor part) { return calls_any(part, found); }))
        found.push_back(top);
    }
  }
  if (std::ranges::any_of(definitions, [&](Cursor top) { return takes_address(top, found); }))
    return std::nullopt;
  return found;
}

Cursors callees_of(const Cursors& code) {
  Cursors found;
  for (Cursors pending = code; !pending.empty();) {
    const Cursor next = pending.back();
    pending.pop_back();
    for_each_below(next, [&](Cursor part) {
      if (part.kind != CXCursor_CallExpr || calls_any(part, found)) return;
      const Cursor definition = clang_getCursorDefinition(clang_getCursorReferenced(part));
      if (definition.kind != CXCursor_FunctionDecl || in_system_header(definition)) return;
      found.push_back(definition);
      pending.push_back(definition);
    });
  }
  return found;
}

bool is_change(Cursor code) {
  const std::string op = operator_of(code);
  return code.kind == CXCursor_CompoundAssignOperator || op == "=" || op == "++" || op == "--" ||
         (code.kind == CXCursor_UnaryOperator && op == "&");
}

bool may_change_variables(Cursor code) {
  const auto changes = [](Cursor part) {
    return is_change(part) || (part.kind == CXCursor_CallExpr && !library_function(name_of(part)) &&
                               std::ranges::any_of(arguments_of(part), [](Cursor a) {
                                 return !scalar_of(type_of(a));
                               }));
  };
  Cursors all = callees_of({code});
  all.push_back(code);
  return std::ranges::any_of(all, [&](Cursor part) { return any_below(part, changes); });
}

}  // namespace warptune::codegen::polyhedral::frontend
