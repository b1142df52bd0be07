// Lowering of a whole region, and the C text that must go with it.

#include <fmt/core.h>

#include <algorithm>

#include "codegen/polyhedral/frontend/lowering.hpp"
#include "codegen/polyhedral/frontend/scopes.hpp"
#include "codegen/polyhedral/tree.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

constexpr int max_depth = 250;
constexpr size_t max_size = 100'000;

}  // namespace

Lowering::Descent::Descent(Lowering& lowering, Cursor cursor) : lowering_(lowering) {
  if (++lowering.depth_ > max_depth) {
    refuse(cursor, fmt::format("code that is nested over {} deep", max_depth),
           "use more statements");
  }
  if (++lowering.size_ > max_size) {
    refuse(cursor, fmt::format("over {} operations, with calls inlined", max_size),
           "split the region");
  }
}

std::string Lowering::text_of(Span span) const {
  return unit_.text().substr(span.begin, span.end - span.begin);
}

/// The region's text will stand in a block of its own, so what later code names must stand before.
void Lowering::hoist_declarations() {
  for (const Cursor code : site_.statements) {
    if (!is_hoisted(site_, code)) continue;
    const Cursors declarations = children_of(code);
    std::string assignments;
    for (const Cursor declaration : declarations) {
      const Cursor initialiser = clang_Cursor_getVarDeclInitializer(declaration);
      const CXType type = type_of(declaration);
      if (declaration.kind != CXCursor_VarDecl || type.kind == CXType_Pointer ||
          (!is_null(initialiser) && !scalar_of(type))) {
        refuse(declaration, "this declaration, which code after the region uses",
               "move it before the region");
      }
      if (hides_earlier_use(site_, declaration)) {
        refuse(declaration,
               "this second '" + name_of(declaration) + "', which code after the region uses",
               "rename it, since the region also uses the first");
      }
      const Node access = outer_variable(declaration_of(declaration));
      const Variable& variable = region_.variables[access.value];
      hoisted_.emplace(access.value, declaration);
      region_.hoisted += fmt::format(
          "__typeof__({}) {};\n",
          is_array(type) ? take(clang_getTypeSpelling(type)) : types_.spelling(variable.type),
          variable.name);
      if (is_null(initialiser)) continue;
      const Span whole = span_of(declaration);
      const size_t next = &declaration == &declarations.back() ? span_of(code).end - 1 : whole.end;
      assignments += text_of({position_of(declaration).offset, next}) + "; ";
    }
    edits_.push_back({span_of(code).begin, span_of(code).end, assignments});
  }
}

/// An array that has been moved before the region gets its extents there.
void Lowering::check_hoisted_extents() const {
  const VariableSet written = variables_written(region_.body);
  for (const auto& [variable, declaration] : hoisted_) {
    for (const Node& extent : region_.variables[variable].extents) {
      if (!intersects(variables_in(extent), written)) continue;
      refuse(declaration, "an array whose extent the region computes",
             "declare both before the region");
    }
  }
}

void Lowering::add_local_types() {
  for (const Cursor block : site_.enclosing) {
    for (const Cursor code : children_of(block)) {
      if (code.kind != CXCursor_DeclStmt || span_of(code).begin >= site_.span.begin) continue;
      for (const Cursor declaration : children_of(code)) {
        if (is_hidden(unit_, site_, declaration)) continue;
        const Cursor initialiser = clang_Cursor_getVarDeclInitializer(declaration);
        if (declaration.kind != CXCursor_VarDecl) {
          // A typedef repeats the struct that it defines.
          const Cursor last = children_of(code).back();
          if (last.kind == CXCursor_TypedefDecl && !CursorEqual()(declaration, last)) continue;
          if (clang_Type_getSizeOf(type_of(declaration)) > 0)
            region_.preamble += text_of(span_of(declaration)) + ";\n";
        } else if (clang_isConstQualifiedType(type_of(declaration)) != 0 && !is_null(initialiser) &&
                   !outer_.contains(declaration_of(declaration))) {
          const std::optional<Node> constant = constant_value(initialiser);
          if (!constant) continue;
          region_.preamble += fmt::format("const {} {} = {};\n", host_type(constant->type.scalar),
                                          name_of(declaration), literal_text(*constant));
        }
      }
    }
  }
}

/// A pointer of which only the target itself is used, as in `*n`, stands for a scalar.
void Lowering::unwrap_scalar_pointers() {
  std::set<int64_t> indexed;
  walk(region_.body, [&](const Node& node) {
    if (node.kind == Kind::access &&
        (node.children.size() != 1 || !is_literal(node.children[0], 0))) {
      indexed.insert(node.value);
    }
  });
  walk(region_.body, [&](Node& node) {
    if (node.kind != Kind::access || indexed.contains(node.value)) return;
    Variable& variable = region_.variables[node.value];
    if (!variable.pointer || variable.split) return;
    variable.extents.clear();
    node.children.clear();
  });
}

Region Lowering::run() {
  frames_.push_back({.function = site_.function});
  edits_ = site_.edits;
  line_ = region_.line = position_of(site_.statements.at(0)).line;
  region_.body = make_block(capture([&] {
    hoist_declarations();
    for (const Cursor code : site_.statements) statement(code);
  }));
  check_hoisted_extents();
  unwrap_scalar_pointers();
  add_local_types();

  region_.begin = site_.span.begin;
  region_.end = site_.span.end;
  region_.function_end = span_of(site_.function).end;
  for (const Pragma& pragma : unit_.pragmas()) {
    if (site_.span.holds(pragma.span.begin))
      edits_.push_back({pragma.span.begin, pragma.span.end, ""});
  }
  edits_.push_back({0, site_.span.begin, ""});
  std::ranges::rotate(edits_, edits_.end() - 1);
  region_.text = apply_edits(std::string_view(unit_.text()).substr(0, site_.span.end), edits_);
  return region_;
}

Region lower(const Unit& unit, const Site& site, TypeTable& types) {
  for (std::set<std::string> unsplit;;) {
    Region region = Lowering(unit, site, types, unsplit).run();
    const size_t before = unsplit.size();
    for (const int64_t used : variables_in(region.body)) {
      if (region.variables[used].split) unsplit.insert(region.variables[used].spelling);
    }
    if (unsplit.size() == before) return region;
  }
}

}  // namespace warptune::codegen::polyhedral::frontend
