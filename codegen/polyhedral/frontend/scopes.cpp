#include "codegen/polyhedral/frontend/scopes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "codegen/polyhedral/spelling.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

/// The names of structs and enums are apart from all others.
bool is_tag(Cursor declaration) {
  return declaration.kind == CXCursor_StructDecl || declaration.kind == CXCursor_UnionDecl ||
         declaration.kind == CXCursor_EnumDecl;
}

bool is_namesake(Cursor other, Cursor declaration) {
  return is_tag(other) == is_tag(declaration) && name_of(other) == name_of(declaration) &&
         !CursorEqual()(clang_getCanonicalCursor(other), clang_getCanonicalCursor(declaration));
}

/// The function's own declarations that are in scope where `site` is called, the outermost first.
Cursors declarations_in_scope(const Site& site) {
  Cursors found = children_of(site.function);
  std::erase_if(found, [](Cursor part) { return part.kind != CXCursor_ParmDecl; });
  for (const Cursor outer : site.enclosing) {
    for (const Cursor code : children_of(outer)) {
      if (code.kind != CXCursor_DeclStmt || span_of(code).begin >= site.span.end) continue;
      if (site.span.holds(span_of(code).begin) && !is_hoisted(site, code)) continue;
      for (const Cursor declaration : children_of(code)) {
        found.push_back(declaration);
        if (declaration.kind == CXCursor_EnumDecl)
          std::ranges::copy(children_of(declaration), std::back_inserter(found));
      }
    }
  }
  return found;
}

}  // namespace

bool is_hoisted(const Site& site, Cursor statement) {
  return statement.kind == CXCursor_DeclStmt &&
         std::ranges::any_of(children_of(statement), [&](Cursor declaration) {
           return is_named_later(site, declaration_of(declaration));
         });
}

bool is_hidden(const Unit& unit, const Site& site, Cursor declaration) {
  const Cursors scope = declarations_in_scope(site);
  const auto own =
      std::ranges::find_if(scope, [&](Cursor c) { return CursorEqual()(c, declaration); });
  const auto hides = [&](Cursor other) { return is_namesake(other, declaration); };
  if (own != scope.end()) return std::any_of(own, scope.end(), hides);
  if (clang_getCursorSemanticParent(declaration).kind != CXCursor_TranslationUnit) return false;
  return std::ranges::any_of(scope, hides) ||
         std::ranges::any_of(unit.top_level(), [&](Cursor top) {
           return top.kind == CXCursor_MacroDefinition && hides(top);
         });
}

bool hides_earlier_use(const Site& site, Cursor declaration) {
  const auto is_earlier_use = [&](Cursor part) {
    if (part.kind != CXCursor_DeclRefExpr && part.kind != CXCursor_TypeRef) return false;
    const Cursor meant = declaration_of(part);
    const Position place = position_of(meant);
    const bool inside = clang_File_isEqual(place.file, position_of(declaration).file) != 0 &&
                        site.span.holds(place.offset);
    return !inside && is_namesake(meant, declaration);
  };
  return std::ranges::any_of(site.statements,
                             [&](Cursor code) { return any_below(code, is_earlier_use); });
}

bool precedes_function(const Unit& unit, const Site& site, Cursor declaration) {
  for (const Cursor top : unit.top_level()) {
    if (CursorEqual()(top, site.function)) break;
    if (top.kind == CXCursor_VarDecl && CursorEqual()(declaration_of(top), declaration))
      return true;
  }
  return false;
}

std::vector<Edit> accessor_edits(const std::vector<Site>& sites,
                                 const std::vector<Region>& regions) {
  std::vector<Edit> edits;
  std::set<std::string> defined;
  for (size_t i = 0; i < sites.size(); ++i) {
    const size_t place = span_of(sites[i].function).begin;
    for (const Variable& variable : regions[i].variables) {
      if (variable.storage != Storage::global && variable.storage != Storage::external) continue;
      const std::string name = declared_name(variable);
      if (name == variable.spelling || !defined.insert(name).second) continue;
      edits.push_back(
          {place, place,
           fmt::format("\n#pragma push_macro(\"{0}\")\n#undef {0}\n"
                       "static __inline__ __typeof__({0}) *{1}{0}(void) {{ return &{0}; }}\n"
                       "#pragma pop_macro(\"{0}\")\n",
                       name, accessor_prefix)});
    }
  }
  return edits;
}

}  // namespace warptune::codegen::polyhedral::frontend
