// From isl's sets and syntax trees to Expr and Code.

#include <isl/ast.h>
#include <isl/ast_build.h>
#include <isl/id.h>

#include <algorithm>

#include "codegen/polyhedral/isl.hpp"

namespace warptune::codegen::polyhedral {
namespace {

Expr apply_operation(isl_ast_expr_op_type type, const std::vector<Expr>& operands) {
  static const std::map<isl_ast_expr_op_type, Op> operations = {
      {isl_ast_expr_op_and, Op::logical_and},  {isl_ast_expr_op_and_then, Op::logical_and},
      {isl_ast_expr_op_or, Op::logical_or},    {isl_ast_expr_op_or_else, Op::logical_or},
      {isl_ast_expr_op_max, Op::max},          {isl_ast_expr_op_min, Op::min},
      {isl_ast_expr_op_minus, Op::negate},     {isl_ast_expr_op_add, Op::add},
      {isl_ast_expr_op_sub, Op::subtract},     {isl_ast_expr_op_mul, Op::multiply},
      {isl_ast_expr_op_div, Op::quotient},     {isl_ast_expr_op_fdiv_q, Op::floor_divide},
      {isl_ast_expr_op_pdiv_q, Op::quotient},  {isl_ast_expr_op_pdiv_r, Op::remainder},
      {isl_ast_expr_op_zdiv_r, Op::remainder}, {isl_ast_expr_op_cond, Op::select},
      {isl_ast_expr_op_select, Op::select},    {isl_ast_expr_op_eq, Op::equal},
      {isl_ast_expr_op_le, Op::less_equal},    {isl_ast_expr_op_lt, Op::less},
      {isl_ast_expr_op_ge, Op::greater_equal}, {isl_ast_expr_op_gt, Op::greater}};
  const Op op = operations.at(type);
  if (op == Op::negate || op == Op::select) return Expr::apply(op, operands);
  Expr result = operands[0];
  for (size_t i = 1; i < operands.size(); ++i) result = Expr::apply(op, {result, operands[i]});
  return result;
}

/// A build whose parameters include those of `object`.
template <typename Object>
isl::ast_build build_for(const Object& object, const isl::set& context) {
  return isl::ast_build::from_context(
      isl::manage(isl_set_align_params(context.copy(), object.space().release())));
}

/// One side of the bounds of a convex set, if it has that side.
std::optional<Expr> side_of(const isl::basic_set& piece, bool upper, const isl::set& context,
                            isl::set* known) {
  const std::shared_ptr<isl_constraint_list> list(isl_basic_set_get_constraint_list(piece.get()),
                                                  isl_constraint_list_free);
  std::optional<Expr> side;
  for (int i = 0; i < isl_constraint_list_size(list.get()); ++i) {
    const std::shared_ptr<isl_constraint> constraint(isl_constraint_list_get_at(list.get(), i),
                                                     isl_constraint_free);
    const int sign =
        isl::manage(isl_constraint_get_coefficient_val(constraint.get(), isl_dim_set, 0)).sgn();
    if (sign == 0 || (isl_constraint_is_equality(constraint.get()) == 0 && (sign < 0) != upper))
      continue;
    const isl::aff limit = isl::manage(isl_constraint_get_bound(constraint.get(), isl_dim_set, 0));
    const isl::pw_aff whole = upper ? limit.floor() : limit.ceil();
    const Expr bound =
        to_expr(isl::manage(isl_pw_aff_project_domain_on_params(whole.copy())), context);
    side = !side ? bound : upper ? min(*side, bound) : max(*side, bound);
    if (known == nullptr) continue;
    const isl::pw_aff value = dimension_on(*known, 0);
    *known = known->intersect(upper ? value.le_set(whole) : value.ge_set(whole));
  }
  return side;
}

Expr side_of(const isl::set& values, bool upper, const isl::set& context, isl::set& known) {
  const isl::set hull = loose_hull(values).gist_params(context);
  std::optional<Expr> side;
  if (hull.n_basic_set() == 1) {
    hull.foreach_basic_set(
        [&](const isl::basic_set& piece) { side = side_of(piece, upper, context, &known); });
  }
  if (side) return *side;
  // Such as the union of [0, n) and [0, m), which no one affine function bounds.
  std::vector<Expr> seen;
  values.foreach_basic_set([&](const isl::basic_set& piece) {
    const Expr bound = side_of(piece, upper, context, nullptr).value();
    if (std::ranges::count(seen, bound) > 0) return;
    seen.push_back(bound);
    side = !side ? bound : upper ? max(*side, bound) : min(*side, bound);
  });
  return side.value_or(upper ? -1 : 0);
}

Code convert(const isl::ast_node& node, const std::vector<Code>& leaves) {
  if (node.isa<isl::ast_node_for>()) {
    const auto loop = node.as<isl::ast_node_for>();
    return {Code::Kind::loop,     {convert(loop.body(), leaves)}, to_expr(loop.iterator()).text(),
            to_expr(loop.init()), to_expr(loop.cond()),           to_expr(loop.inc())};
  }
  if (node.isa<isl::ast_node_if>()) {
    const auto branch = node.as<isl::ast_node_if>();
    return {.kind = Code::Kind::branch,
            .children = {convert(branch.then_node(), leaves),
                         branch.has_else_node() ? convert(branch.else_node(), leaves) : Code{}},
            .condition = to_expr(branch.cond())};
  }
  if (node.isa<isl::ast_node_user>()) {
    return leaves.at(std::stoul(isl::manage(isl_ast_node_get_annotation(node.get())).name()));
  }
  Code sequence;
  node.as<isl::ast_node_block>().children().foreach (
      [&](const isl::ast_node& child) { sequence.children.push_back(convert(child, leaves)); });
  return sequence;
}

}  // namespace

Expr to_expr(const isl::ast_expr& expr) {
  if (expr.isa<isl::ast_expr_id>()) return Expr::name(expr.as<isl::ast_expr_id>().id().name());
  if (expr.isa<isl::ast_expr_int>()) {
    // A bound beyond 64 bits is one that no size reaches.
    const isl::val number = expr.as<isl::ast_expr_int>().val();
    return number.min(INT64_MAX).max(-INT64_MAX).num_si();
  }
  const auto operation = expr.as<isl::ast_expr_op>();
  std::vector<Expr> operands;
  for (unsigned i = 0; i < operation.n_arg(); ++i)
    operands.push_back(to_expr(operation.arg(static_cast<int>(i))));
  return apply_operation(isl_ast_expr_op_get_type(expr.get()), operands);
}

// A build takes only objects with its own parameters, in its own order.
Expr to_expr(const isl::set& condition, const isl::ast_build& place) {
  isl_set* aligned =
      isl_set_align_params(condition.copy(), isl_ast_build_get_schedule_space(place.get()));
  return to_expr(isl::manage(isl_ast_build_expr_from_set(place.get(), aligned)));
}

Expr to_expr(const isl::pw_aff& value, const isl::ast_build& place) {
  isl_pw_aff* aligned =
      isl_pw_aff_align_params(value.copy(), isl_ast_build_get_schedule_space(place.get()));
  return to_expr(place.expr_from(isl::manage(aligned)));
}

Expr to_expr(const isl::set& condition, const isl::set& context) {
  if (context.is_subset(condition)) return 1;
  const isl::set simple = condition.coalesce().gist(context);
  if (simple.is_empty()) return 0;
  return to_expr(simple, build_for(simple, context));
}

Expr to_expr(const isl::pw_aff& value, const isl::set& context) {
  const isl::pw_aff simple = value.coalesce().gist_params(context);
  if (simple.domain().intersect_params(context).is_empty()) return 0;
  return to_expr(simple, build_for(simple, context));
}

Bounds bounds_of(const isl::set& values, const isl::set& context) {
  const isl::set plain = without_strides(values.intersect_params(context));
  isl::set known = isl::set::universe(values.space());
  const Expr lower = side_of(plain, false, context, known);
  const Expr upper = side_of(plain, true, context, known);
  return {lower, upper, known};
}

Code generate_loops(const isl::union_map& schedule, const isl::set& context,
                    std::string (*name)(size_t), const LeafMaker& make_leaf) {
  const isl::union_map uniform = uniform_length(schedule);
  if (uniform.is_empty()) return {};
  const size_t depth = uniform.map_list().at(0).range_tuple_dim();
  isl::id_list iterators(context.ctx(), 0);
  for (const std::string& iterator : numbered(name, depth)) {
    iterators =
        iterators.add(isl::manage(isl_id_alloc(context.ctx().get(), iterator.c_str(), nullptr)));
  }

  std::vector<Code> leaves;
  const isl::ast_build build =
      isl::manage(
          isl_ast_build_set_iterators(build_for(uniform, context).release(), iterators.release()))
          .set_at_each_domain([&](const isl::ast_node& node, const isl::ast_build& place) {
            leaves.push_back(
                make_leaf(place.schedule().as_map().reverse().as_pw_multi_aff(), place));
            const std::string label = std::to_string(leaves.size() - 1);
            return isl::manage(isl_ast_node_set_annotation(
                node.copy(), isl_id_alloc(node.ctx().get(), label.c_str(), nullptr)));
          });
  return convert(build.node_from_schedule_map(uniform), leaves);
}

}  // namespace warptune::codegen::polyhedral
