// Privatises arrays that a loop reuses. Each iteration gets a local one, which like any local
// becomes a buffer with a subscript for each loop around it. The iteration that last writes an
// element also copies it to the original.

#include <algorithm>
#include <ranges>

#include "codegen/polyhedral/model.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

using Bindings = std::map<std::string, Node>;

/// Nothing for an operation or a name that has no plain counterpart in the region.
std::optional<Node> to_node(const Expr& expr, const Bindings& names) {
  static const std::map<Op, std::string> infixes = {
      {Op::add, "+"},         {Op::subtract, "-"},       {Op::multiply, "*"},
      {Op::less, "<"},        {Op::less_equal, "<="},    {Op::greater, ">"},
      {Op::equal, "=="},      {Op::greater_equal, ">="}, {Op::logical_and, "&&"},
      {Op::logical_or, "||"}, {Op::quotient, "/"},       {Op::remainder, "%"}};
  if (const auto constant = expr.constant()) return make_integer(*constant, Scalar::i64);
  if (expr.op() == Op::name && names.contains(expr.text()))
    return make_cast(names.at(expr.text()), Scalar::i64);
  const std::vector<Expr>& operands = expr.operands();
  if (expr.op() == Op::negate) return to_node(Expr::apply(Op::multiply, {operands[0], -1}), names);
  if (!infixes.contains(expr.op())) return std::nullopt;
  const std::optional<Node> a = to_node(operands[0], names);
  const std::optional<Node> b = to_node(operands[1], names);
  if (!a || !b) return std::nullopt;
  Node node = make_binary(infixes.at(expr.op()), *a, *b, Scalar::i64);
  if (is_condition(node)) node.type.scalar = Scalar::i32;
  return node;
}

class Expander {
 public:
  Expander(Model& model, Region& region) : model_(model), nest_(model.nest), region_(region) {}

  bool run() {
    bool changed = false;
    for (const SourceLoop& loop : model_.loops | std::views::reverse) changed |= expand_in(loop);
    return changed;
  }

 private:
  static bool is_in(const SourceLoop& loop, const Reference& reference) {
    return reference.statement >= loop.first && reference.statement < loop.end;
  }

  isl::union_map accesses(const SourceLoop& loop, size_t array, bool only_writes) const {
    return model_.accesses([&](const Reference& r) {
      return r.array == array && is_in(loop, r) && (r.writes || !only_writes) &&
             !expanded_.contains(r.access);
    });
  }

  /// Whether each value is made and used up within one iteration.
  bool is_private(const SourceLoop& loop, size_t index) const {
    const Array& array = nest_.arrays[index];
    const Variable& variable = nest_.variable(array.variable);
    const auto is_awkward = [&](const Reference& r) {
      return r.array == index && is_in(loop, r) &&
             ((r.writes && !r.certain) || expanded_.contains(r.access));
    };
    if (variable.extents.empty() || variable.type.record != none || model_.ragged.contains(index) ||
        model_.lengths.contains(index) || std::ranges::any_of(model_.references, is_awkward))
      return false;
    const isl::union_map all = accesses(loop, index, false);
    const isl::union_map flow =
        model_.flow.uncurry().intersect_range(all.range().universe()).domain().unwrap();
    const isl::union_map inside =
        flow.intersect_domain(all.domain()).unite(flow.intersect_range(all.domain()));
    return !inside.is_empty() && model_.live_in.intersect(all).is_empty() &&
           inside.is_subset(same_value(iteration_of(model_, loop, loop.depth + 1)));
  }

  bool expand_in(const SourceLoop& loop) {
    const isl::union_map carried = carried_by(model_, loop, model_.dependences);
    std::vector<std::pair<size_t, Node>> chosen;
    for (size_t array = 0; array < nest_.arrays.size() && !carried.is_empty(); ++array) {
      const isl::union_map conflicts =
          accesses(loop, array, true).apply_range(accesses(loop, array, false).reverse());
      if (carried.intersect(conflicts.unite(conflicts.reverse())).is_empty()) continue;
      if (!is_private(loop, array)) return false;
      chosen.emplace_back(array, Node{});
    }
    for (auto& [array, copy] : chosen) {
      const std::optional<Node> made = copy_out(loop, array);
      if (!made) return false;
      copy = *made;
    }
    for (const auto& [array, copy] : chosen) rewrite(loop, array, copy);
    return !chosen.empty();
  }

  Node add_counter() {
    region_.variables.push_back({"element", {Scalar::i64}});
    return make_access(std::ssize(region_.variables) - 1, {Scalar::i64});
  }

  /// From the loop's iterators to the elements whose last value that iteration makes.
  isl::map results_of(const SourceLoop& loop, const isl::union_map& last) const {
    isl::union_map counters = isl::union_map::empty(last.ctx());
    for (size_t statement = loop.first; statement < loop.end; ++statement) {
      isl::map values = map_from(model_.domains[statement]);
      for (size_t d = 0; d <= loop.depth; ++d)
        values = join_outputs(values, to_map(model_.iterator_values[statement][d]));
      counters = counters.unite(values);
    }
    return counters.reverse().apply_range(last).as_map().coalesce();
  }

  /// Loops that end with the assignment of an element to itself.
  std::optional<Node> copy_out(const SourceLoop& loop, size_t index) {
    const Array& array = nest_.arrays[index];
    const int64_t line = loop.code->line;
    if (array.temporary) return make_block({});
    const isl::union_map last = model_.never_overwritten(accesses(loop, index, true));
    if (last.is_empty()) return make_block({});
    Bindings names;
    const auto bind = [&](const std::string& name, int64_t variable) {
      names[name] = make_access(variable, nest_.variable(variable).type);
    };
    for (const int64_t size : nest_.sizes) bind(nest_.variable(size).name, size);
    for (size_t d = 0; d <= loop.depth; ++d)
      bind(point_name(d), nest_.statements[loop.first].iterators[d]);
    const isl::set elements =
        bind_leading_inputs(results_of(loop, last), numbered(point_name, loop.depth + 1)).range();
    const Names subscripts = numbered(subscript_name, rank(elements));
    Node element = make_access(array.variable, nest_.variable(array.variable).type);
    for (const std::string& name : subscripts)
      element.children.push_back(names[name] = add_counter());
    const std::optional<Node> wanted =
        to_node(to_expr(bind_leading(elements, subscripts).params(), model_.context), names);
    if (!wanted) return std::nullopt;
    Node copy =
        make_if(*wanted, make_block({make_assign(element, element, line)}), make_block({}), line);
    for (size_t d = subscripts.size(); d-- > 0;) {
      const Bounds bounds = bounds_of(only_dimension(last.range().as_set(), d), model_.context);
      const std::optional<Node> lower = to_node(bounds.lower, names);
      const std::optional<Node> upper = to_node(bounds.upper, names);
      if (!lower || !upper) return std::nullopt;
      const Node& counter = element.children[d];
      copy = make_for(counter, *lower, make_binary("<=", counter, *upper, Scalar::i32), 1,
                      make_block({copy}), line);
    }
    return copy;
  }

  void rewrite(const SourceLoop& loop, size_t array, Node copy) {
    const int64_t original = nest_.arrays[array].variable;
    const int64_t own = std::ssize(region_.variables);
    const Variable& variable = nest_.variable(original);
    // The subscripts are affine, so they give the extents.
    region_.variables.push_back(
        {variable.name + "_own", variable.type, std::vector<Node>(variable.extents.size())});
    Node& body = loop_over(region_.body, loop.code->value).children[3];
    walk(body, [&](Node& node) {
      if (node.kind == Kind::access && node.value == original) node.value = own;
    });
    walk(copy, [&](Node& node) {
      if (node.kind == Kind::assign && node.children[0].value == original)
        node.children[1].value = own;
    });
    body.children.insert(body.children.begin(), {Kind::declare, {}, {}, "", own, body.line});
    body.children.push_back(std::move(copy));
    for (const Reference& reference : model_.references) {
      if (reference.array == array && is_in(loop, reference)) expanded_.insert(reference.access);
    }
  }

  Model& model_;
  const Nest& nest_;
  Region& region_;
  std::set<const Node*> expanded_;
};

}  // namespace

bool expand_arrays(Model& model, Region& region) { return Expander(model, region).run(); }

}  // namespace warptune::codegen::polyhedral
