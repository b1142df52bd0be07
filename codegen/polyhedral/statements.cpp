// Finds a region's statements. Affine loops and conditions shape the domains. Any other control
// flow is part of a statement, whose references within it are then uncertain.

#include <isl/schedule.h>

#include <algorithm>
#include <numeric>

#include "codegen/polyhedral/model.hpp"
#include "core/error.hpp"

namespace warptune::codegen::polyhedral {
namespace {

using Schedule = std::optional<isl::schedule>;

struct Scope {
  isl::set domain;
  size_t depth = 0;
  std::vector<int64_t> iterators;
  std::vector<isl::pw_aff> values;
  bool certain = true;

  Scope within(const isl::set& points, bool exactly) const {
    return {domain.intersect(points).coalesce(), depth, iterators, values, certain && exactly};
  }
};

/// The points at which a counted loop tests its condition, and those at which it runs its body.
struct Counting {
  Scope tested;
  Scope body;
  bool exact;
};

Schedule in_sequence(const Schedule& a, const Schedule& b) {
  if (!a || !b) return a ? a : b;
  return isl::manage(isl_schedule_sequence(a->copy(), b->copy()));
}

class Extractor {
 public:
  explicit Extractor(Model& model) : model_(model), affine_(model.affine), nest_(model.nest) {}

  void run() {
    written_ = variables_written(nest_.region->body);
    const Schedule schedule = visit(nest_.region->body, {affine_.all_points()});
    if (!schedule)
      model_.refuse(nest_.region->line, "a region that has no effect",
                    "check its bounds, and that its results are used");
    model_.original = *schedule;
  }

 private:
  Schedule visit(Node& node, const Scope& scope) {
    if (scope.domain.is_empty()) return std::nullopt;
    switch (node.kind) {
      case Kind::declare: model_.temporaries[node.value] = scope.iterators; return std::nullopt;
      case Kind::assume: assume(node, scope); return std::nullopt;
      case Kind::for_: return visit_loop(node, scope);
      case Kind::if_: {
        const Truth test = affine_.truth_in(node.children[0], scope.domain);
        if (!test.exact) break;
        const Schedule then = visit(node.children[1], scope.within(test.holds, true));
        return in_sequence(then, visit(node.children[2], scope.within(test.fails, true)));
      }
      case Kind::block: {
        if (node.value != 0) break;
        Schedule all;
        for (Node& child : node.children) all = in_sequence(all, visit(child, scope));
        return all;
      }
      default: break;
    }
    return add_statement(node, scope);
  }

  void assume(const Node& node, const Scope& scope) {
    const Truth test = affine_.truth_in(node.children[0], scope.domain);
    if (!test.exact) {
      model_.refuse(node.line, "this assumption",
                    "use only sizes, loop counters and constants in it");
    }
    const isl::set broken = scope.domain.intersect(test.fails);
    affine_.exclude(broken, fmt::format("the assumption in line {} holds", node.line));
    model_.context = model_.context.subtract(broken.params()).coalesce();
    if (model_.context.is_empty())
      model_.refuse(node.line, "an assumption that never holds", "correct it");
  }

  /// The points after those of `stops` in the loop at `depth`, or with `inclusive` from them on.
  isl::set beyond(const isl::set& stops, size_t depth, bool rising, bool inclusive) const {
    isl_map* later = isl_map_universe(affine_.all_points().space().map_from_set().release());
    const int at = static_cast<int>(depth);
    for (int outer = 0; outer < at; ++outer)
      later = isl_map_equate(later, isl_dim_in, outer, isl_dim_out, outer);
    const auto order = inclusive ? isl_map_order_le : isl_map_order_lt;
    return stops.apply(isl::manage(rising ? order(later, isl_dim_in, at, isl_dim_out, at)
                                          : order(later, isl_dim_out, at, isl_dim_in, at)));
  }

  /// A loop's dimension is its iterator, or for a longer step the number of the iteration.
  std::optional<Counting> count(const Node& loop, const Scope& scope) {
    const std::optional<int64_t> step = constant_step(loop);
    if (!step || !nest_.variable(loop.value).type.is_integer() || has_effects(loop.children[1]) ||
        variables_written(loop.children[3]).contains(loop.value)) {
      return std::nullopt;
    }
    const std::optional<isl::pw_aff> first =
        affine_.value_in(loop.children[0].children[1], scope.domain);
    if (!first) return std::nullopt;
    const isl::pw_aff counter = dimension_on(affine_.all_points(), scope.depth);
    const isl::pw_aff value = std::abs(*step) == 1 ? counter : first->add(counter.scale(*step));
    const isl::set started =
        scope.domain.intersect(*step > 0 ? value.ge_set(*first) : value.le_set(*first));
    const bool rising = *step != -1;

    affine_.bind(loop.value, value);
    const Truth test = affine_.truth(loop.children[1]);
    const isl::set stops = started.subtract(test.holds);
    const isl::set ending =
        isl::manage(isl_set_eliminate(stops.copy(), isl_dim_set, scope.depth, 1));
    const isl::set tested =
        started.intersect(ending).subtract(beyond(stops, scope.depth, rising, false)).coalesce();
    isl::set trouble = scope.domain.subtract(ending).unite(tested.intersect(test.wraps));
    if (const Scalar type = nest_.variable(loop.value).type.scalar; type != Scalar::i32) {
      trouble = trouble.unite(tested.intersect(affine_.outside(value, type)));
    }
    if (!affine_.can_exclude(trouble)) {
      affine_.unbind(loop.value);
      return std::nullopt;
    }
    affine_.exclude(trouble,
                    fmt::format("the loop in line {} ends without wrapping around", loop.line));
    Scope inner{tested, scope.depth + 1, scope.iterators, scope.values, scope.certain};
    inner.iterators.push_back(loop.value);
    inner.values.push_back(value);
    Scope body = inner;
    body.domain =
        started.intersect(ending).subtract(beyond(stops, scope.depth, rising, true)).coalesce();
    return Counting{inner, body, test.exact && !leaves_loop(loop.children[3])};
  }

  Schedule visit_loop(Node& loop, const Scope& scope) {
    const std::optional<Counting> counting = count(loop, scope);
    if (!counting || !counting->exact) {
      if (!loop.children[3].children.empty()) tell_why_whole(loop);
      return add_statement(loop, scope);
    }
    const size_t entry = model_.loops.size();
    model_.loops.push_back({&loop, scope.depth, nest_.statements.size(), 0,
                            leading(counting->body.domain, scope.depth + 1)});
    const Schedule body = visit(loop.children[3], counting->body);
    model_.loops[entry].end = nest_.statements.size();
    if (!body) return std::nullopt;
    std::vector<size_t> statements(nest_.statements.size() - model_.loops[entry].first);
    std::iota(statements.begin(), statements.end(), model_.loops[entry].first);
    return within_loop(model_, model_.loops[entry], statements, *body);
  }

  void tell_why_whole(const Node& loop) {
    std::string cause = "its bounds or its step are not affine in the sizes and the outer counters";
    if (loop.value == none) cause = "it has no counter of its own";
    if (leaves_loop(loop.children[3])) cause = "it can be left early";
    nest_.obstacles.push_back(
        fmt::format("line {}: one thread runs this whole loop, as {}", loop.line, cause));
  }

  Schedule add_statement(Node& code, const Scope& scope) {
    if (!has_effects(code)) return std::nullopt;
    if (nest_.statements.size() == max_statements) {
      model_.refuse(code.line, fmt::format("a region of over {} statements", max_statements),
                    "split it");
    }
    const std::string name = statement_name(nest_.statements.size());
    const isl::set domain = isl::manage(
        isl_set_set_tuple_name(leading(scope.domain, scope.depth).release(), name.c_str()));
    // The deeper dimensions, which nothing here depends on, are taken as zero.
    const isl::pw_multi_aff embedding =
        padded(isl::manage(isl_map_reset_tuple_id(
                   isl::set::universe(domain.space()).identity().release(), isl_dim_out)),
               rank(scope.domain))
            .as_pw_multi_aff();
    std::vector<isl::pw_aff> values;
    for (const isl::pw_aff& value : scope.values) values.push_back(value.pullback(embedding));
    model_.domains.push_back(domain);
    model_.iterator_values.push_back(values);
    own_ = {scope.iterators.begin(), scope.iterators.end()};
    line_ = code.line;
    scan(code, scope);
    nest_.statements.push_back({&code, scope.iterators});
    return isl::schedule::from_domain(domain);
  }

  void scan_place(Node& place, const Scope& scope, bool reads, bool writes) {
    Node* access = &place;
    for (; access->kind == Kind::member || access->kind == Kind::element;
         access = access->children.data()) {
      if (access->kind == Kind::element) scan_subscript(access->children[1], scope);
    }
    if (access->kind != Kind::access) return scan(*access, scope);
    for (Node& subscript : access->children) scan_subscript(subscript, scope);
    if (own_.contains(access->value)) return;
    const bool by_value = access->children.empty() && access->type.record == none &&
                          !written_.contains(access->value) &&
                          !model_.temporaries.contains(access->value);
    if (by_value) return;
    model_.references.push_back({access, &place, nest_.statements.size(), reads, writes,
                                 scope.certain, scope.domain, map_from(scope.domain)});
  }

  void scan_subscript(Node& subscript, const Scope& scope) {
    affine_.note_sizes(subscript);
    scan(subscript, scope);
  }

  /// Scans an arm of a condition. One that is never taken is emptied, since it has no references.
  void scan_arm(Node& arm, const Scope& scope) {
    if (!scope.domain.is_empty()) return scan(arm, scope);
    if (arm.type.record != none)
      model_.refuse(line_, "a struct in an arm that is never taken", "remove the arm");
    arm = arm.kind == Kind::block ? make_block({}) : make_cast(make_integer(0), arm.type.scalar);
  }

  void scan_choice(Node& node, const Scope& scope) {
    scan(node.children[0], scope);
    // A condition that guards no reference need not make sizes of what it reads.
    const bool guards =
        std::any_of(node.children.begin() + 1, node.children.end(), [&](const Node& arm) {
          return contains(arm, [&](const Node& part) {
            return part.kind == Kind::access &&
                   (!part.children.empty() || written_.contains(part.value));
          });
        });
    const isl::set& all = affine_.all_points();
    const Truth test =
        guards ? affine_.truth_in(node.children[0], scope.domain) : Truth{all, all, false, all};
    scan_arm(node.children[1],
             scope.within(node.text == "||" ? test.fails : test.holds, test.exact));
    if (node.children.size() > 2) scan_arm(node.children[2], scope.within(test.fails, test.exact));
  }

  void scan_loop(Node& loop, const Scope& scope) {
    own_.insert(loop.value);
    for (size_t part = 0; part < 3; ++part) affine_.note_sizes(loop.children[part]);
    scan(loop.children[0], scope);
    const Scope perhaps = scope.within(scope.domain, false);
    const std::optional<Counting> counting = count(loop, perhaps);
    scan(loop.children[1], counting ? counting->tested : perhaps);
    scan(loop.children[2], perhaps);
    scan_arm(loop.children[3], counting ? counting->body : perhaps);
  }

  void scan(Node& node, const Scope& scope) {
    switch (node.kind) {
      case Kind::access:
      case Kind::member:
      case Kind::element: return scan_place(node, scope, true, false);
      case Kind::increment: return scan_place(node.children[0], scope, true, true);
      case Kind::assign:
        scan(node.children[1], scope);
        return scan_place(node.children[0], scope, !node.text.empty(), true);
      case Kind::if_:
      case Kind::select: return scan_choice(node, scope);
      case Kind::for_: return scan_loop(node, scope);
      case Kind::assume: node = {}; return;
      case Kind::declare: return declare_own(node);
      case Kind::while_:
      case Kind::do_: affine_.note_sizes(node.children[0]); break;
      default: break;
    }
    if (node.kind == Kind::binary && (node.text == "&&" || node.text == "||"))
      return scan_choice(node, scope);
    const bool in_order = node.kind <= Kind::block;
    for (Node& child : node.children)
      scan(child, in_order ? scope : scope.within(scope.domain, false));
  }

  void declare_own(const Node& declaration) {
    const Variable& variable = nest_.variable(declaration.value);
    if (std::ranges::any_of(variable.extents,
                            [](const Node& extent) { return extent.kind != Kind::integer; })) {
      model_.refuse(declaration.line,
                    "the variable-length array '" + variable.name + "' under a condition on data",
                    "give it a constant length, or declare it further out");
    }
    own_.insert(declaration.value);
  }

  Model& model_;
  Affine& affine_;
  Nest& nest_;
  VariableSet written_;
  /// The iterators and locals of the statement being scanned.
  VariableSet own_;
  int64_t line_ = 0;
};

}  // namespace

std::string statement_name(size_t statement) { return fmt::format("S{}", statement); }

void extract_statements(Model& model) {
  model.nest.statements.clear();
  model.nest.obstacles.clear();
  model.domains.clear();
  model.iterator_values.clear();
  model.references.clear();
  model.loops.clear();
  Extractor(model).run();
}

}  // namespace warptune::codegen::polyhedral
