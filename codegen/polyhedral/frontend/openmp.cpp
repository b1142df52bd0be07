#include "codegen/polyhedral/frontend/openmp.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "codegen/polyhedral/frontend/callers.hpp"
#include "codegen/polyhedral/frontend/types.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

using Words = std::set<std::string>;

bool shares_any(const Words& a, const Words& b) {
  return std::ranges::any_of(a, [&](const std::string& word) { return b.contains(word); });
}

bool is_openmp(const Directive& directive) {
  return directive.word(0) == "pragma" && directive.word(1) == "omp";
}

/// The words in the name of an OpenMP directive, such as `parallel` and `for`.
Words kind_of(const Directive& directive) {
  static const Words known = {
      "parallel",  "for",     "simd",     "loop",       "single", "master",  "masked", "sections",
      "section",   "barrier", "critical", "atomic",     "flush",  "ordered", "task",   "taskloop",
      "taskgroup", "target",  "teams",    "distribute", "unroll", "tile",    "scope",  "scan"};
  Words kind;
  for (size_t i = 2; is_openmp(directive) && i < directive.words.size(); ++i) {
    if (known.contains(directive.word(i))) kind.insert(directive.word(i));
    if (!kind.empty() && directive.word(i) == "(") break;
  }
  return kind;
}

/// All that is between the parentheses of the clauses that have this name.
Words clause_of(const Directive& directive, const std::string& clause) {
  Words arguments;
  for (size_t i = 0; i < directive.words.size(); ++i) {
    if (directive.word(i) != clause) continue;
    for (size_t k = i + 2; k + 1 < after_parentheses(directive.words, i + 1); ++k)
      arguments.insert(directive.word(k));
  }
  return arguments;
}

/// How many nested loops the directive is for. A count that is not a digit could be any.
size_t loops_of(const Directive& directive) {
  Words counts = clause_of(directive, "collapse");
  counts.merge(clause_of(directive, "ordered"));
  if (counts.empty()) return 1;
  const std::string& count = *counts.rbegin();
  return count.size() == 1 && count[0] >= '1' && count[0] <= '9' ? count[0] - '0' : SIZE_MAX;
}

/// Whether the pragma belongs to the statement after it, and so must stay with that.
bool is_attached(const Directive& directive) {
  if (directive.word(0) != "pragma") return false;
  if (!is_openmp(directive)) {
    static const Words hints = {"ivdep", "unroll",   "nounroll", "novector",
                                "loop",  "parallel", "kernels"};
    return hints.contains(directive.word(1)) || hints.contains(directive.word(2));
  }
  const Words kind = kind_of(directive);
  const bool moves_data = Words{"update", "enter", "exit"}.contains(directive.word(3));
  return !kind.empty() && !shares_any(kind, {"barrier", "flush", "section", "scan"}) &&
         !(kind.contains("target") && moves_data) && !directive.word(2).starts_with("cancel");
}

/// The OpenMP directives just before `statement`, or in the macro that starts it.
std::vector<Directive> directives_for(const Unit& unit, Cursor statement) {
  std::vector<Directive> found;
  const ScannedFile* file = unit.scanned(position_of(statement).file);
  if (file == nullptr) return found;
  const size_t begin = span_of(statement).begin;
  std::ranges::copy_if(file->directives, std::back_inserter(found), [&](const Directive& d) {
    return (d.next == begin || d.span.begin == begin) && is_openmp(d);
  });
  return found;
}

bool is_under(const Unit& unit, Cursor statement, const Words& kinds) {
  return std::ranges::any_of(directives_for(unit, statement), [&](const Directive& directive) {
    return shares_any(kind_of(directive), kinds);
  });
}

/// Whether a team that comes to `code` does each piece of its work once, and not once a thread.
bool is_shared_out(const Unit& unit, Cursor code) {
  if (is_under(unit, code, {"for", "loop", "single", "master", "masked", "sections"})) return true;
  const Cursors parts = children_of(code);
  const auto shared_out = [&](Cursor part) { return is_shared_out(unit, part); };
  switch (code.kind) {
    case CXCursor_NullStmt: return true;
    case CXCursor_DeclStmt: return !may_change_variables(code);
    case CXCursor_CompoundStmt: return std::ranges::all_of(parts, shared_out);
    case CXCursor_IfStmt: return std::all_of(parts.begin() + 1, parts.end(), shared_out);
    case CXCursor_ForStmt: return shared_out(parts.back());
    default: return false;
  }
}

/// The variables of which each thread has its own, and whose outer values therefore stay.
Words private_names(const Directive& directive, Cursor statement) {
  Words names = clause_of(directive, "private");
  for (const std::string& name : clause_of(directive, "firstprivate")) {
    const auto changes = [&](Cursor part) {
      return is_change(part) && any_below(operands_of(part).at(0), [&](Cursor target) {
               return target.kind == CXCursor_DeclRefExpr && name_of(target) == name;
             });
    };
    if (any_below(statement, changes)) names.insert(name);
  }
  const Words kind = kind_of(directive);
  size_t loops = kind.contains("for") && !kind.contains("simd") ? loops_of(directive) : 0;
  for (Cursor loop = statement; loops > 0 && loop.kind == CXCursor_ForStmt; --loops) {
    const Cursors parts = children_of(loop);
    if (operator_of(parts[0]) == "=") names.insert(name_of(stripped(operands_of(parts[0])[0])));
    const Cursors body = statements_of(parts.back());
    if (body.size() != 1) break;
    loop = body[0];
  }
  for (const std::string& name : clause_of(directive, "lastprivate")) names.erase(name);
  return names;
}

/// The name of a private variable whose outer value may be read after the construct, or nothing.
std::string outlasting_private(const Unit& unit, Cursor function, const Directive& directive,
                               Cursor statement) {
  Site construct{function, {}, {statement}, span_of(statement)};
  for (const Cursor outer : path_to(children_of(function).back(), construct.span.begin)) {
    if (CursorEqual()(outer, statement)) break;
    construct.enclosing.push_back(outer);
  }
  Words names = private_names(directive, statement);
  std::string found;
  for_each_below(statement, [&](Cursor part) {
    if (part.kind != CXCursor_DeclRefExpr) return;
    const Cursor variable = declaration_of(part);
    if (construct.span.holds(position_of(variable).offset) || names.erase(name_of(part)) == 0)
      return;
    const bool is_local_aggregate =
        !scalar_of(type_of(variable)) && clang_Cursor_hasVarDeclGlobalStorage(variable) != 1;
    if (is_local_aggregate ? is_named_later(construct, variable)
                           : is_read_later(unit, construct, variable))
      found = name_of(part);
  });
  return found;
}

/// Why a team may give another result than one thread does, or nothing.
std::string difference(const Unit& unit, Cursor function, const Directive& directive,
                       Cursor statement) {
  const Words kind = kind_of(directive);
  if (shares_any(kind, {"task", "taskloop", "target", "teams"}) ||
      shares_any(clause_of(directive, "default"), {"private", "firstprivate"}))
    return "this construct works on copies of variables; use `parallel for` with `private`";
  if (kind.contains("parallel") && !is_shared_out(unit, statement))
    return "each thread runs a part of this block for itself; put that part under `for` or "
           "`single`";
  const std::string name = outlasting_private(unit, function, directive, statement);
  if (name.empty()) return "";
  return fmt::format(
      "'{}' is private here, and may be read afterwards; declare it within the loop, or make it "
      "`lastprivate`",
      name);
}

/// Looks through the constructs that a region runs, in its own text and in what it calls.
class Constructs {
 public:
  Constructs(const Unit& unit, const Site& site) : unit_(unit) {
    for (const Cursor code : site.statements) visit(site.function, code, false);
    // Whether a callee's constructs have a team in the region depends on the call.
    for (const Cursor callee : callees_of(site.statements))
      visit(callee, children_of(callee).back(), true);
  }

  /// The place of a construct that one thread cannot stand in for, and the reason.
  std::string obstacle;
  /// A construct shares out the work of a team that the region does not start.
  bool needs_outer_team = false;

 private:
  void visit(Cursor function, Cursor code, bool in_team) {
    for (const Directive& directive : directives_for(unit_, code)) {
      const Words kind = kind_of(directive);
      in_team = in_team || kind.contains("parallel");
      needs_outer_team = needs_outer_team || (!in_team && kind != Words{"simd"} && !kind.empty());
      const std::string reason = difference(unit_, function, directive, code);
      if (reason.empty() || !obstacle.empty()) continue;
      obstacle =
          fmt::format("{}:{}: in a build with OpenMP the original loops run, since {}",
                      take(clang_getFileName(position_of(code).file)), directive.line, reason);
    }
    if (clang_isStatement(code.kind) == 0) return;
    for (const Cursor part : children_of(code)) {
      if (clang_isStatement(part.kind) != 0 || code.kind == CXCursor_CompoundStmt)
        visit(function, part, in_team);
    }
  }

  const Unit& unit_;
};

void check_surroundings(const Unit& unit, const Site& site) {
  size_t loops = 0;
  for (const Cursor outer : site.enclosing | std::views::reverse) {
    if (outer.kind == CXCursor_CompoundStmt && children_of(outer).size() == 1) continue;
    if (outer.kind != CXCursor_ForStmt) break;
    ++loops;
    for (const Directive& directive : directives_for(unit, outer)) {
      if (loops >= loops_of(directive) || site.statements[0].kind != CXCursor_ForStmt) continue;
      refuse(site.statements[0], "a loop that OpenMP collapses with the one around it",
             "make the outer loop part of the region, or drop `collapse`");
    }
  }
  for (const Cursor code : site.statements | std::views::drop(1)) {
    if (is_under(unit, code, {"section", "scan"}))
      refuse(code, "a region that goes on into another OpenMP section", "give each its own region");
  }
}

std::string under_openmp(const std::string& condition) {
  return fmt::format("\n#ifdef _OPENMP\n      {}\n#else\n      1\n#endif\n     ", condition);
}

}  // namespace

void take_in_pragmas(const Unit& unit, Site& site) {
  check_surroundings(unit, site);
  const ScannedFile& file = unit.files().front();
  const size_t first = span_of(site.statements[0]).begin;
  const size_t begin = site.span.begin;
  bool pending = false;
  // A pragma within `#ifdef _OPENMP` brings its `#ifdef` along.
  for (const Directive& directive : file.directives | std::views::reverse) {
    if (directive.next != first || directive.span.begin >= begin) continue;
    pending = pending || is_attached(directive);
    if (!pending || !file.is_balanced({directive.span.begin, begin})) continue;
    site.span.begin = directive.span.begin;
    pending = false;
  }
  if (pending) {
    refuse(site.statements[0], "a loop whose pragma shares an `#if` with other code",
           "give the pragma an `#if` of its own");
  }
}

std::vector<std::string> openmp_conditions(const Unit& unit, const Site& site,
                                           std::vector<std::string>& notes) {
  if (std::ranges::none_of(unit.files(), [](const ScannedFile& file) {
        return std::ranges::any_of(file.directives, is_openmp);
      }))
    return {};
  const Constructs constructs(unit, site);
  if (!constructs.obstacle.empty()) {
    notes.push_back(constructs.obstacle);
    return {under_openmp("0")};
  }
  const auto starts_team = [&](Cursor outer) { return is_under(unit, outer, {"parallel"}); };
  if (constructs.needs_outer_team || std::ranges::any_of(site.enclosing, starts_team)) {
    notes.push_back(fmt::format(
        "{}:{}: within an `omp parallel` of several threads the original loops run; to offload "
        "them there, make the `parallel` part of the region",
        unit.path(), position_of(site.statements[0]).line));
  }
  return {under_openmp("__extension__({ extern int omp_in_parallel(void); !omp_in_parallel(); })")};
}

}  // namespace warptune::codegen::polyhedral::frontend
