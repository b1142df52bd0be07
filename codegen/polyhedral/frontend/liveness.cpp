#include "codegen/polyhedral/frontend/liveness.hpp"

#include <algorithm>

#include "codegen/polyhedral/frontend/types.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

/// Questions about one variable, on statements that need not be ones that we can offload.
class Uses {
 public:
  explicit Uses(Cursor declaration) : declaration_(declaration) {}

  bool named_in(Cursor code) const {
    return any_below(code, [&](Cursor part) { return names(part, declaration_); });
  }

  bool address_taken_in(Cursor code) const {
    return any_below(code, [&](Cursor part) {
      return part.kind == CXCursor_UnaryOperator && operator_of(part) == "&" &&
             names(stripped(operands_of(part)[0]), declaration_);
    });
  }

  bool counts_a_loop_in(Cursor code) const {
    return any_below(
        code, [&](Cursor part) { return part.kind == CXCursor_ForStmt && overwrites(part); });
  }

  /// Whether `code` may read the value that the variable has before it.
  bool reads_first(Cursor code) const {
    if (!named_in(code)) return false;
    const Cursors children = children_of(code);
    if (is_assignment(code)) return reads_first(children[1]);
    if (code.kind == CXCursor_CompoundStmt || operator_of(code) == ",")
      return reads_first(children);
    if (code.kind == CXCursor_ForStmt && overwrites(code)) return reads_first(children[0]);
    return names(code, declaration_) ||
           std::ranges::any_of(children, [&](Cursor child) { return reads_first(child); });
  }

  bool reads_first(std::span<const Cursor> sequence) const {
    // A jump to a case label would pass by an earlier assignment.
    const bool in_order = std::ranges::none_of(sequence, [](Cursor statement) {
      return statement.kind == CXCursor_CaseStmt || statement.kind == CXCursor_DefaultStmt;
    });
    for (const Cursor statement : sequence) {
      if (reads_first(statement)) return true;
      if (in_order && overwrites(statement)) return false;
    }
    return false;
  }

 private:
  bool is_assignment(Cursor code) const {
    return operator_of(code) == "=" && names(stripped(children_of(code)[0]), declaration_);
  }

  bool overwrites(Cursor code) const {
    const Cursors children = children_of(code);
    if (code.kind == CXCursor_ForStmt) return children.size() == 4 && overwrites(children[0]);
    if (operator_of(code) == ",") return overwrites(children[0]) || overwrites(children[1]);
    return is_assignment(code);
  }

  Cursor declaration_;
};

bool is_loop(Cursor cursor) {
  return cursor.kind == CXCursor_ForStmt || cursor.kind == CXCursor_WhileStmt ||
         cursor.kind == CXCursor_DoStmt;
}

bool has_labels(const Site& site) {
  return any_below(site.function, [](Cursor part) { return part.kind == CXCursor_LabelStmt; });
}

bool may_repeat(const Site& site) {
  return std::ranges::any_of(site.enclosing, is_loop) || has_labels(site);
}

bool named_outside(const Site& site, Cursor declaration) {
  return any_below(site.function, [&](Cursor part) {
    return names(part, declaration) && !site.span.holds(span_of(part).begin);
  });
}

bool read_in_function(const Site& site, const Uses& uses) {
  for (const Cursor outer : site.enclosing) {
    Cursors parts = children_of(outer);
    if (is_loop(outer)) {
      if (std::ranges::any_of(parts, [&](Cursor part) { return uses.reads_first(part); }))
        return true;
    } else if (outer.kind == CXCursor_CompoundStmt) {
      std::erase_if(parts, [&](Cursor part) { return span_of(part).begin < site.span.end; });
      if (uses.reads_first(parts)) return true;
    }
  }
  return false;
}

}  // namespace

bool is_named_later(const Site& site, Cursor declaration) {
  return any_below(site.function, [&](Cursor part) {
    if ((part.kind != CXCursor_DeclRefExpr && part.kind != CXCursor_TypeRef) ||
        span_of(part).begin < site.span.end)
      return false;
    const Cursor meant = declaration_of(part);
    return CursorEqual()(meant, declaration) ||
           (meant.kind == CXCursor_EnumConstantDecl &&
            CursorEqual()(declaration_of(clang_getCursorSemanticParent(meant)), declaration));
  });
}

bool is_read_later(const Unit& unit, const Site& site, Cursor declaration) {
  const Uses uses(declaration);
  const CXType type = type_of(declaration);
  const bool lasting = clang_Cursor_hasVarDeclGlobalStorage(declaration) == 1;
  if (!scalar_of(type)) {
    const bool owned =
        type.kind == CXType_Record || (is_array(type) && declaration.kind == CXCursor_VarDecl);
    return !owned || lasting || may_repeat(site) || named_outside(site, declaration);
  }
  if (lasting) {
    // Another file could read any global, but none expects a value in a loop counter.
    const auto counts = [&](Cursor statement) { return uses.counts_a_loop_in(statement); };
    const auto reads = [&](Cursor top) {
      return clang_isDeclaration(top.kind) != 0 && !in_system_header(top) && uses.reads_first(top);
    };
    if (std::ranges::none_of(site.statements, counts) ||
        std::ranges::any_of(unit.top_level(), reads)) {
      return true;
    }
  }
  if (has_labels(site)) {
    return named_outside(site, declaration) || uses.reads_first(site.statements);
  }
  return uses.address_taken_in(site.function) || read_in_function(site, uses);
}

}  // namespace warptune::codegen::polyhedral::frontend
