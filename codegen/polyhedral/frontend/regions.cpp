#include "codegen/polyhedral/frontend/regions.hpp"

#include <algorithm>
#include <ranges>

#include "codegen/polyhedral/frontend/lowering.hpp"
#include "codegen/polyhedral/frontend/openmp.hpp"
#include "codegen/polyhedral/frontend/scopes.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

Cursors functions_of(const Unit& unit) {
  Cursors functions = unit.top_level();
  std::erase_if(functions, [&](Cursor cursor) {
    return cursor.kind != CXCursor_FunctionDecl || clang_isCursorDefinition(cursor) == 0 ||
           !unit.in_main_file(cursor);
  });
  return functions;
}

Site site_between(const Unit& unit, const Pragma& open, const Pragma& close) {
  const Cursors functions = functions_of(unit);
  const auto function =
      std::ranges::find_if(functions, [&](Cursor c) { return span_of(c).holds(open.span.begin); });
  if (function == functions.end())
    throw InputError("{}:{}: #pragma scop must be within a function", unit.path(), open.line);
  Site site{*function,
            path_to(children_of(*function).back(), open.span.begin),
            {},
            {open.span.begin, close.span.end}};
  bool whole = site.enclosing.back().kind == CXCursor_CompoundStmt &&
               span_of(site.enclosing.back()).holds(open.span.begin) &&
               span_of(site.enclosing.back()).holds(close.span.begin);
  for (const Cursor code : whole ? children_of(site.enclosing.back()) : Cursors{}) {
    whole = whole && !span_of(code).holds(close.span.begin);
    if (site.span.holds(span_of(code).begin)) site.statements.push_back(code);
  }
  if (!whole) {
    throw InputError(
        "{}:{}: this region, up to line {}, must be whole statements of one block in braces",
        unit.path(), open.line, close.line);
  }
  if (site.statements.empty())
    throw InputError("{}:{}: this region is empty", unit.path(), open.line);
  take_in_pragmas(unit, site);
  return site;
}

std::vector<Site> marked_sites(const Unit& unit) {
  std::vector<Site> sites;
  const Pragma* open = nullptr;
  for (const Pragma& pragma : unit.pragmas()) {
    if (pragma.kind == PragmaKind::scop) {
      if (open != nullptr) {
        throw InputError("{}:{}: #pragma scop, but the region from line {} has no #pragma endscop",
                         unit.path(), pragma.line, open->line);
      }
      open = &pragma;
    } else if (pragma.kind == PragmaKind::endscop) {
      if (open == nullptr)
        throw InputError("{}:{}: #pragma endscop has no #pragma scop", unit.path(), pragma.line);
      sites.push_back(site_between(unit, *std::exchange(open, nullptr), pragma));
    }
  }
  if (open != nullptr)
    throw InputError("{}:{}: #pragma scop has no #pragma endscop", unit.path(), open->line);
  return sites;
}

bool has_loop(Cursor code) {
  return any_below(code, [](Cursor part) { return part.kind == CXCursor_ForStmt; });
}

/// Finds the longest runs of statements that can be offloaded, from a loop to a loop.
class Detector {
 public:
  Detector(const Unit& unit, Cursor function, TypeTable& types)
      : unit_(unit), function_(function), types_(types) {}

  void search(Cursor code) {
    enclosing_.push_back(code);
    Cursors run;
    for (const Cursor part : children_of(code)) {
      if (run.empty() && !has_loop(part)) continue;
      if (code.kind == CXCursor_CompoundStmt && extends(run, part)) continue;
      finish(run);
      if (has_loop(part)) search(part);
    }
    finish(run);
    enclosing_.pop_back();
  }

  std::vector<Site> sites;
  /// Why each loop that stays on the host does.
  std::vector<std::string> obstacles;

 private:
  Site site_of(const Cursors& run) const {
    Span span{span_of(run.front()).begin, span_of(run.back()).end};
    // A statement's extent leaves out its semicolon, and may end within a macro's arguments.
    const Cursors siblings = children_of(enclosing_.back());
    const auto next =
        std::ranges::find_if(siblings, [&](Cursor c) { return span_of(c).begin >= span.end; });
    const size_t limit =
        next == siblings.end() ? span_of(enclosing_.back()).end - 1 : span_of(*next).begin;
    const ScannedFile& file = unit_.files().front();
    const auto starts_directive = [&](const Token& token) {
      return token.span.begin >= span.end &&
             std::ranges::any_of(file.directives, [&](const Directive& directive) {
               return directive.span.begin == token.span.begin;
             });
    };
    for (const Token& token : tokens_of(unit_.get(), clang_getCursorExtent(enclosing_.back()))) {
      if (token.span.end <= span.end || token.span.end > limit) continue;
      if (token.text == "#" || starts_directive(token)) break;
      span.end = token.span.end;
    }
    for (const Pragma& pragma : unit_.pragmas() | std::views::reverse) {
      if (pragma.kind == PragmaKind::independent && pragma.next == span_of(run.front()).begin)
        span.begin = pragma.span.begin;
    }
    Site site{function_, enclosing_, run, span};
    take_in_pragmas(unit_, site);
    return site;
  }

  bool extends(Cursors& run, Cursor code) {
    // A run stays within its branch of an `#if`.
    if (!run.empty() &&
        !unit_.files().front().is_balanced({span_of(run.front()).begin, span_of(code).begin})) {
      finish(run);
      if (!has_loop(code)) return false;
    }
    run.push_back(code);
    try {
      lower(unit_, site_of(run), types_);
      return true;
    } catch (const InputError& error) {
      if (has_loop(code) && std::ranges::count(obstacles, error.what()) == 0)
        obstacles.emplace_back(error.what());
      run.pop_back();
      return false;
    }
  }

  void finish(Cursors& run) {
    while (!run.empty() && !has_loop(run.back())) run.pop_back();
    if (!run.empty()) sites.push_back(site_of(std::exchange(run, {})));
  }

  const Unit& unit_;
  Cursor function_;
  TypeTable& types_;
  Cursors enclosing_;
};

std::vector<Site> sites_in(const Unit& unit, const std::string& name,
                           const std::vector<Site>& marked, std::vector<std::string>& notes) {
  const Cursors functions = functions_of(unit);
  const auto named = [](Cursor function) { return name_of(function); };
  const auto function = std::ranges::find(functions, name, named);
  if (function == functions.end()) {
    throw InputError("--function: {} does not define '{}'; it has {}", unit.path(), name,
                     join(map_to_vector(functions, named)));
  }
  std::vector<Site> sites = marked;
  std::erase_if(sites, [&](const Site& site) { return !CursorEqual()(site.function, *function); });
  if (!sites.empty()) return sites;

  std::vector<Record> discarded;
  TypeTable types(discarded);
  Detector detector(unit, *function, types);
  detector.search(children_of(*function).back());
  if (detector.sites.empty()) {
    if (!detector.obstacles.empty()) throw InputError("{}", detector.obstacles[0]);
    throw InputError("{}:{}: '{}' has no `for` loop", unit.path(), position_of(*function).line,
                     name);
  }
  for (const std::string& obstacle : detector.obstacles)
    notes.push_back("a loop stays on the host: " + obstacle);
  return detector.sites;
}

/// A pragma that nothing would read is a mistake.
void check_pragmas(const Unit& unit, const std::vector<Site>& sites) {
  for (const Pragma& pragma : unit.pragmas()) {
    const auto holds = [&](const Site& site) { return site.span.holds(pragma.span.begin); };
    if (pragma.kind == PragmaKind::assume && std::ranges::none_of(sites, holds)) {
      throw InputError("{}:{}: an assumption must be within a region", unit.path(), pragma.line);
    }
    const auto is_next = [&](Cursor c) {
      return c.kind == CXCursor_ForStmt && span_of(c).begin == pragma.next;
    };
    if (pragma.kind == PragmaKind::independent &&
        std::ranges::none_of(functions_of(unit), [&](Cursor f) { return any_below(f, is_next); })) {
      throw InputError("{}:{}: `independent` must come just before a `for` loop", unit.path(),
                       pragma.line);
    }
  }
}

}  // namespace

Regions find_regions(const Unit& unit, const std::vector<std::string>& functions, TypeTable& types,
                     std::vector<std::string>& notes) {
  const std::vector<Site> marked = marked_sites(unit);
  std::vector<Site> sites = functions.empty() ? marked : std::vector<Site>{};
  for (const std::string& name : std::set(functions.begin(), functions.end())) {
    append(sites, sites_in(unit, name, marked, notes));
  }
  if (sites.empty()) {
    throw InputError(
        "{}: no region; put a loop nest between #pragma scop and #pragma endscop, or name "
        "its function with --function",
        unit.path());
  }
  if (functions.empty()) check_pragmas(unit, sites);
  std::ranges::sort(sites, {}, [](const Site& site) { return site.span.begin; });
  Regions found;
  const auto agreements = map_to_vector(
      sites, [&](const Site& site) { return agreement_conditions(unit, site, found.edits); });
  CXFile main = unit.files().front().file;
  for (size_t i = 0; i < sites.size(); ++i) {
    Site& site = sites[i];
    for (const auto& [file, edit] : found.edits) {
      if (file == main && site.span.holds(edit.begin)) site.edits.push_back(edit);
    }
    Region& region = found.regions.emplace_back(lower(unit, site, types));
    region.constants = agreements[i];
    append(region.constants, openmp_conditions(unit, site, notes));
  }
  for (const Edit& edit : accessor_edits(sites, found.regions)) found.edits.push_back({main, edit});
  return found;
}

}  // namespace warptune::codegen::polyhedral::frontend
