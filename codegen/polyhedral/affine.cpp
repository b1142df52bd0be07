#include "codegen/polyhedral/affine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/error.hpp"

namespace warptune::codegen::polyhedral {
namespace {

constexpr int64_t least_ordinary_size = 8;
constexpr int64_t typical_size = 24;

/// Nothing counts up to 2^63, so the 64-bit types are given no upper bound.
std::pair<std::optional<int64_t>, std::optional<int64_t>> range_of(Scalar type) {
  if (type == Scalar::i64) return {};
  if (type == Scalar::u64) return {0, std::nullopt};
  const int64_t values = int64_t{1} << (8 * size_of(type));
  return is_unsigned(type) ? std::pair(int64_t{0}, values - 1)
                           : std::pair(-values / 2, values / 2 - 1);
}

bool wraps_around(Scalar type) { return type == Scalar::u32 || type == Scalar::u64; }

bool holds_all_of(Scalar target, Scalar source) {
  if (target == Scalar::i64 || source == Scalar::boolean) return true;
  return is_unsigned(target) == is_unsigned(source)
             ? size_of(target) >= size_of(source)
             : !is_unsigned(target) && size_of(target) > size_of(source);
}

std::optional<int64_t> constant_of(const isl::pw_aff& value) {
  if (!value.isa_aff() || !value.as_aff().is_cst()) return std::nullopt;
  return value.as_aff().constant_val().num_si();
}

/// `a op constant`, for the operators that are affine only with a constant on the right.
std::optional<isl::pw_aff> with_constant(const isl::pw_aff& a, const std::string& op,
                                         const isl::pw_aff& b) {
  const int64_t constant = constant_of(b).value_or(-1);
  constexpr int64_t widest_shift = 62;
  if (constant < 0) return std::nullopt;
  if (op == "/" && constant > 0) return a.tdiv_q(b);
  if (op == "%" && constant > 0) return a.tdiv_r(b);
  if (op == "&" && constant < INT64_MAX &&
      std::has_single_bit(static_cast<uint64_t>(constant) + 1)) {
    return a.mod(constant + 1);
  }
  if (op == ">>" && constant <= widest_shift) return a.scale_down(int64_t{1} << constant).floor();
  if (op == "<<" && constant <= widest_shift) return a.scale(int64_t{1} << constant);
  return std::nullopt;
}

}  // namespace

Affine::Affine(isl::ctx context, size_t depth, Nest& nest)
    : nest_(nest),
      all_(universe(context, depth)),
      nowhere_(isl::set::empty(all_.space())),
      written_(variables_written(nest.region->body)),
      valid_(all_parameters(context)) {}

bool Affine::is_invariant(const Node& node) const {
  return !contains(node, [&](const Node& part) {
    if (part.kind == Kind::access) {
      return !part.type.is_integer() || !part.children.empty() || written_.contains(part.value) ||
             nest_.variable(part.value).storage == Storage::local;
    }
    return !part.type.is_integer() ||
           (part.kind != Kind::integer && part.kind != Kind::unary && part.kind != Kind::binary &&
            part.kind != Kind::cast && part.kind != Kind::select);
  });
}

void Affine::note_sizes(const Node& node) {
  walk(node, [&](const Node& part) {
    if (part.kind == Kind::access && is_invariant(part) &&
        std::ranges::count(nest_.sizes, part.value) == 0) {
      nest_.sizes.push_back(part.value);
    }
  });
}

isl::set Affine::outside(const isl::pw_aff& value, Scalar type) const {
  const auto [least, most] = range_of(type);
  isl::set points = least ? value.lt_set(constant_on(all_, *least)) : nowhere_;
  return most ? points.unite(value.gt_set(constant_on(all_, *most))) : points;
}

std::optional<Function> Affine::function(const Node& node) {
  std::optional<Function> result = modular(node);
  if (result && wraps_around(node.type.scalar) && node.kind != Kind::access) {
    result->wraps = result->wraps.unite(outside(result->value, node.type.scalar));
  }
  return result;
}

/// For an unsigned type the result is only congruent to C's. Sums and products can work with that.
std::optional<Function> Affine::modular(const Node& node) {
  if (!node.type.is_integer()) return std::nullopt;
  if (node.kind == Kind::integer) return Function{constant_on(all_, node.value), nowhere_};
  if (node.kind == Kind::access) {
    if (const auto found = iterators_.find(node.value); found != iterators_.end()) {
      return Function{found->second, nowhere_};
    }
    if (!is_invariant(node)) return std::nullopt;
    note_sizes(node);
    return Function{parameter_on(all_, nest_.variable(node.value).name), nowhere_};
  }
  std::optional<Function> result = operation(node);
  return result ? result : derived(node);
}

std::optional<Function> Affine::operation(const Node& node) {
  if (is_condition(node)) {
    const Truth test = truth(node);
    if (!test.exact) return std::nullopt;
    return Function{test.holds.indicator_function(), test.wraps};
  }
  if (node.kind == Kind::binary) return binary(node);
  if (node.kind == Kind::cast) return converted(node);
  if (node.kind == Kind::select) {
    const Truth test = truth(node.children[0]);
    const auto then = test.exact ? function(node.children[1]) : std::nullopt;
    const auto otherwise = then ? function(node.children[2]) : std::nullopt;
    if (!then || !otherwise) return std::nullopt;
    return Function{then->value.intersect_domain(test.holds)
                        .union_add(otherwise->value.intersect_domain(test.fails))
                        .coalesce(),
                    test.wraps.unite(then->wraps.intersect(test.holds))
                        .unite(otherwise->wraps.intersect(test.fails))};
  }
  if (node.kind != Kind::unary && (node.kind != Kind::call || node.text != "abs"))
    return std::nullopt;
  std::optional<Function> operand = modular(node.children[0]);
  if (!operand || node.text == "+") return operand;
  const isl::pw_aff negated = operand->value.neg();
  operand->value = node.text == "abs" ? operand->value.max(negated)
                                      : negated.add_constant(node.text == "~" ? -1 : 0);
  return operand;
}

std::optional<Function> Affine::converted(const Node& node) {
  std::optional<Function> operand = function(node.children[0]);
  const Scalar target = node.type.scalar;
  if (operand && !wraps_around(target) && !holds_all_of(target, node.children[0].type.scalar)) {
    operand->wraps = operand->wraps.unite(outside(operand->value, target));
  }
  return operand;
}

std::optional<Function> Affine::binary(const Node& node) {
  const std::string& op = node.text;
  const bool ring = op == "+" || op == "-" || op == "*";
  const auto a = ring ? modular(node.children[0]) : function(node.children[0]);
  if (!a) return std::nullopt;
  const auto b = ring ? modular(node.children[1]) : function(node.children[1]);
  if (!b) return std::nullopt;
  std::optional<isl::pw_aff> value;
  if (op == "+") {
    value = a->value.add(b->value);
  } else if (op == "-") {
    value = a->value.sub(b->value);
  } else if (op != "*") {
    value = with_constant(a->value, op, b->value);
  } else if (constant_of(a->value) || constant_of(b->value)) {
    value = a->value.mul(b->value);
  }
  if (!value) return std::nullopt;
  return Function{*value, a->wraps.unite(b->wraps)};
}

std::optional<Expr> Affine::invariant_expr(const Node& node) {
  static const std::map<std::string, Op> operators = {
      {"+", Op::add},          {"-", Op::subtract},       {"*", Op::multiply},
      {"/", Op::quotient},     {"%", Op::remainder},      {"<<", Op::shift_left},
      {">>", Op::shift_right}, {"&", Op::bit_and},        {"|", Op::bit_or},
      {"^", Op::bit_xor},      {"<", Op::less},           {"<=", Op::less_equal},
      {">", Op::greater},      {">=", Op::greater_equal}, {"==", Op::equal},
      {"!=", Op::not_equal}};
  if (node.kind == Kind::integer) return node.value;
  if (node.kind == Kind::access) return Expr::name(nest_.variable(node.value).name);
  std::vector<Expr> operands;
  for (const Node& child : node.children) {
    const std::optional<Expr> operand = invariant_expr(child);
    if (!operand) return std::nullopt;
    operands.push_back(*operand);
  }
  if (node.kind == Kind::select) return select(operands[0], operands[1], operands[2]);
  if (node.kind != Kind::cast && (node.kind != Kind::binary || !operators.contains(node.text)))
    return std::nullopt;
  // The host works this out even where the region would not reach it, so it must not trap.
  if ((node.text == "/" || node.text == "%") && !operands[1].constant()) {
    operands[1] = select(eq(operands[1], 0), 1, operands[1]);
  }
  Expr result =
      node.kind == Kind::cast ? operands[0] : Expr::apply(operators.at(node.text), operands);
  if (node.kind == Kind::cast ? !holds_all_of(node.type.scalar, node.children[0].type.scalar)
                              : wraps_around(node.type.scalar)) {
    const auto [least, most] = range_of(node.type.scalar);
    nest_.assumptions.push_back({both(least ? le(*least, result) : 1, most ? le(result, *most) : 1),
                                 "an integer expression fits its type"});
  }
  return result;
}

std::optional<Function> Affine::derived(const Node& node) {
  const std::optional<Expr> definition = is_invariant(node) ? invariant_expr(node) : std::nullopt;
  if (!definition) return std::nullopt;
  note_sizes(node);
  auto found = std::ranges::find_if(nest_.derived,
                                    [&](const auto& entry) { return entry.second == *definition; });
  if (found == nest_.derived.end()) {
    found =
        nest_.derived.emplace(fmt::format("derived{}", nest_.derived.size()), *definition).first;
  }
  return Function{parameter_on(all_, found->first), nowhere_};
}

Truth Affine::comparison(const Node& node) {
  const bool compares = node.kind == Kind::binary && is_comparison(node.text);
  const auto a = function(compares ? node.children[0] : node);
  if (!a) return unknown();
  const auto b = function(compares ? node.children[1] : make_integer(0));
  if (!b) return unknown();
  const std::string op = compares ? node.text : "!=";
  const isl::set less = a->value.lt_set(b->value);
  const isl::set equal = a->value.eq_set(b->value);
  const isl::set greater = a->value.gt_set(b->value);
  std::array<isl::set, 2> sides = {nowhere_, nowhere_};
  const auto add = [&](const isl::set& part, bool holds) {
    sides.at(holds ? 0 : 1) = sides.at(holds ? 0 : 1).unite(part);
  };
  add(less, op[0] == '<' || op == "!=");
  add(equal, op == "<=" || op == ">=" || op == "==");
  add(greater, op[0] == '>' || op == "!=");
  return {sides[0].coalesce(), sides[1].coalesce(), true, a->wraps.unite(b->wraps)};
}

Truth Affine::truth(const Node& node) {
  if (node.kind == Kind::unary && node.text == "!") {
    const Truth operand = truth(node.children[0]);
    return {operand.fails, operand.holds, operand.exact, operand.wraps};
  }
  if (node.kind != Kind::binary || (node.text != "&&" && node.text != "||"))
    return comparison(node);
  const Truth a = truth(node.children[0]);
  const Truth b = truth(node.children[1]);
  if (node.text == "&&") {
    return {a.holds.intersect(b.holds), a.fails.unite(b.fails).coalesce(), a.exact && b.exact,
            a.wraps.unite(b.wraps.intersect(a.holds))};
  }
  return {a.holds.unite(b.holds).coalesce(), a.fails.intersect(b.fails), a.exact && b.exact,
          a.wraps.unite(b.wraps.intersect(a.fails))};
}

bool Affine::rule_out_wrapping(const isl::set& points) {
  if (!can_exclude(points)) return false;
  exclude(points, "no unsigned or narrow integer wraps around in a bound or a subscript");
  return true;
}

std::optional<isl::pw_aff> Affine::value_in(const Node& node, const isl::set& domain) {
  const std::optional<Function> result = function(node);
  if (!result || !rule_out_wrapping(result->wraps.intersect(domain))) return std::nullopt;
  return result->value;
}

Truth Affine::truth_in(const Node& node, const isl::set& domain) {
  const Truth result = truth(node);
  return rule_out_wrapping(result.wraps.intersect(domain)) ? result : unknown();
}

bool Affine::can_exclude(const isl::set& points) const {
  if (points.is_empty()) return true;
  isl::set sizes = valid_.subtract(points.params());
  const auto parameter = [&](const std::string& name) { return parameter_on(sizes, name); };
  // isl does not know how derived values follow from the sizes, so those are tried at one point.
  const bool concrete = std::ranges::any_of(nest_.derived, [&](const auto& entry) {
    const int position = isl_set_find_dim_by_name(points.get(), isl_dim_param, entry.first.c_str());
    return position >= 0 &&
           isl_set_involves_dims(points.get(), isl_dim_param, position, 1) == isl_bool_true;
  });
  Sizes typical;
  for (const int64_t size : nest_.sizes) {
    const Variable& variable = nest_.variable(size);
    typical[variable.name] = typical_size;
    if (variable.type.scalar == Scalar::boolean) continue;
    sizes = sizes.intersect(
        concrete ? parameter(variable.name).eq_set(constant_on(sizes, typical_size))
                 : parameter(variable.name).ge_set(constant_on(sizes, least_ordinary_size)));
  }
  for (const auto& [name, definition] : concrete ? nest_.derived : decltype(nest_.derived){}) {
    sizes =
        sizes.intersect(parameter(name).eq_set(constant_on(sizes, definition.evaluate(typical))));
  }
  return !sizes.is_empty();
}

void Affine::exclude(const isl::set& points, const std::string& reason) {
  const isl::set broken = points.params().coalesce();
  if (broken.intersect(valid_).is_empty()) return;
  const isl::set left = broken.complement().coalesce();
  valid_ = valid_.intersect(left).coalesce();
  exclusions_.emplace_back(left, reason);
}

}  // namespace warptune::codegen::polyhedral
