#include "codegen/polyhedral/frontend/liveness.hpp"

#include <algorithm>

#include "codegen/polyhedral/frontend/callers.hpp"
#include "codegen/polyhedral/frontend/types.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

/// Whether a `switch` outside `code` can jump into it.
bool has_open_case(Cursor code) {
  if (code.kind == CXCursor_CaseStmt || code.kind == CXCursor_DefaultStmt) return true;
  return clang_isStatement(code.kind) != 0 && code.kind != CXCursor_SwitchStmt &&
         std::ranges::any_of(children_of(code), has_open_case);
}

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
    if (code.kind == CXCursor_ForStmt && overwrites(code) && !has_open_case(code))
      return reads_first(children[0]);
    return names(code, declaration_) ||
           std::ranges::any_of(children, [&](Cursor child) { return reads_first(child); });
  }

  bool reads_first(std::span<const Cursor> sequence) const {
    // A jump to a case label would pass by an earlier assignment.
    const bool in_order = std::ranges::none_of(sequence, has_open_case);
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

/// Whether control can arrive anywhere in the function, by `goto` or `longjmp`.
bool has_labels(Cursor function) {
  return any_below(function, [](Cursor part) {
    return part.kind == CXCursor_LabelStmt ||
           (part.kind == CXCursor_CallExpr && name_of(part).ends_with("setjmp"));
  });
}

bool may_repeat(const Site& site) {
  return std::ranges::any_of(site.enclosing, is_loop) || has_labels(site.function);
}

bool named_outside(const Site& site, Cursor declaration) {
  return any_below(site.function, [&](Cursor part) {
    return names(part, declaration) && !site.span.holds(span_of(part).begin);
  });
}

/// Whether a later pragma uses the value, as `num_threads(count)` does. The tree has no pragmas.
bool read_in_pragma(const Unit& unit, const Site& site, const std::string& name) {
  const ScannedFile* file = unit.scanned(position_of(site.function).file);
  if (file == nullptr) return false;
  const Span later{may_repeat(site) ? span_of(site.function).begin : site.span.end,
                   span_of(site.function).end};
  return std::ranges::any_of(file->directives, [&](const Directive& directive) {
    const size_t place = directive.span.begin;
    if (directive.word(1) != "omp" || !later.holds(place) || site.span.holds(place)) return false;
    for (size_t i = 0; i < directive.words.size(); ++i) {
      const std::string word = directive.word(i);
      if (word == name) return true;
      if (word == "private" || word == "shared" || word == "lastprivate")
        i = after_parentheses(directive.words, i + 1) - 1;
    }
    return false;
  });
}

/// Whether the variable may be read once control has got to `end`, within the statements and
/// expressions that are `enclosing` it.
bool read_after(const Cursors& enclosing, size_t end, const Uses& uses) {
  return std::ranges::any_of(enclosing, [&](Cursor outer) {
    if (clang_isExpression(outer.kind) != 0) return uses.named_in(outer);
    Cursors parts = children_of(outer);
    if (!is_loop(outer))
      std::erase_if(parts, [&](Cursor part) { return span_of(part).begin < end; });
    if (outer.kind == CXCursor_CompoundStmt) return uses.reads_first(parts);
    return std::ranges::any_of(parts, [&](Cursor part) { return uses.reads_first(part); });
  });
}

/// Whether `function` may read the variable after one of `callees` has returned to it.
bool read_after_calls(Cursor function, const Cursors& callees, const Uses& uses) {
  return any_below(function, [&](Cursor call) {
    if (!calls_any(call, callees)) return false;
    const Span span = span_of(call);
    const Cursors path = path_to(children_of(function).back(), span.begin);
    // All the parts of a macro have one place, which tells nothing of their order.
    const auto among = [&](Cursor part) { return CursorEqual()(part, call); };
    const bool placed =
        std::ranges::any_of(path, among) && std::ranges::none_of(path, [&](Cursor outer) {
          return clang_isStatement(outer.kind) != 0 && span_of(outer).begin == span.begin;
        });
    return placed ? read_after(path, span.end, uses) : uses.named_in(function);
  });
}

/// A call of anything but the system's libraries.
bool is_foreign_call(Cursor code) {
  return code.kind == CXCursor_CallExpr && !in_system_header(declaration_of(code));
}

/// For a variable that outlasts the function of `site`.
bool read_in_program(const Unit& unit, const Site& site, Cursor declaration) {
  const Uses uses(declaration);
  const bool is_public = clang_getCursorLinkage(declaration) == CXLinkage_External;
  const std::optional<Cursors> callers = with_callers(unit, site.function);
  const bool closed = is_whole_program(unit);
  if (!callers || (is_public && !closed)) return true;
  return std::ranges::any_of(own_definitions(unit), [&](Cursor top) {
    if (!uses.named_in(top)) return false;
    // A function of another file could call the region's function, and then return to this one.
    return (!closed && any_below(top, is_foreign_call)) || uses.reads_first(top) ||
           uses.address_taken_in(top) || has_labels(top) || read_after_calls(top, *callers, uses);
  });
}

}  // namespace

bool is_changed_since(const Site& site, Cursor declaration, size_t offset) {
  Span between{offset, site.span.begin};
  for (const Cursor outer : site.enclosing) {
    if (is_loop(outer) && span_of(outer).begin > offset)
      between.end = std::max(between.end, span_of(outer).end);
  }
  if (has_labels(site.function)) between.end = span_of(site.function).end;
  return any_below(site.function, [&](Cursor part) {
    return is_change(part) && between.holds(span_of(part).begin) &&
           names(stripped(operands_of(part)[0]), declaration);
  });
}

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
  // An attribute such as `cleanup` or `alias` lets code read it without naming it.
  if (clang_Cursor_hasAttrs(declaration) != 0 && (lasting || scalar_of(type))) return true;
  if (read_in_pragma(unit, site, name_of(declaration))) return true;
  if (!scalar_of(type)) {
    const bool owned =
        type.kind == CXType_Record || (is_array(type) && declaration.kind == CXCursor_VarDecl);
    return !owned || lasting || may_repeat(site) || named_outside(site, declaration);
  }
  if (lasting) {
    // The proof is only worth its time for a loop counter, whose last value would cost a kernel.
    const auto counts = [&](Cursor statement) { return uses.counts_a_loop_in(statement); };
    if (std::ranges::none_of(site.statements, counts) || read_in_program(unit, site, declaration))
      return true;
  }
  if (has_labels(site.function)) {
    return named_outside(site, declaration) || uses.reads_first(site.statements);
  }
  return uses.address_taken_in(site.function) || read_after(site.enclosing, site.span.end, uses);
}

}  // namespace warptune::codegen::polyhedral::frontend
