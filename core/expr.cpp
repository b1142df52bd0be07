#include "core/expr.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune {

struct Expr::Node {
  Op op;
  Value value;
  std::vector<Expr> operands;
  int depth = 1;
  double size = 1;
};

namespace {

/// Folds `(x + c) + d` and `x + -c`, so that generated code has one constant, with one sign.
std::optional<Expr> fold_offset(Op op, const Expr& a, int64_t constant) {
  const int64_t offset = op == Op::add ? constant : -constant;
  if (offset == 0) return a;
  if (a.op() == Op::add || a.op() == Op::subtract) {
    if (const auto inner = a.operands()[1].constant()) {
      return a.operands()[0] + (Expr(a.op() == Op::add ? *inner : -*inner) + offset);
    }
  }
  if (constant < 0) return op == Op::add ? a - -constant : a + -constant;
  return std::nullopt;
}

std::optional<Expr> fold_binary(Op op, const Expr& a, const Expr& b) {
  const std::optional<int64_t> x = a.constant();
  const std::optional<int64_t> y = b.constant();
  if (op == Op::logical_and || op == Op::logical_or) {
    const bool neutral = op == Op::logical_and;
    if (x) return (*x != 0) == neutral ? b : a;
    return std::nullopt;
  }
  // A division by zero is an error only if it is evaluated.
  if (y == 0 && op >= Op::divide && op <= Op::remainder) return std::nullopt;
  if (x && y && op != Op::divide && op != Op::power) return Expr::literal(apply_binary(op, *x, *y));
  switch (op) {
    case Op::add:
      if (x == 0) return b;
      [[fallthrough]];
    case Op::subtract:
      if (y && *y != INT64_MIN) return fold_offset(op, a, *y);
      if (x == 0) return Expr::apply(Op::negate, {b});
      if (b.op() == Op::negate) return op == Op::add ? a - b.operands()[0] : a + b.operands()[0];
      break;
    case Op::multiply:
      if (x == 0 || y == 1) return a;
      if (y == 0 || x == 1) return b;
      if (x == -1) return Expr::apply(Op::negate, {b});
      break;
    case Op::quotient:
      if (y == 1) return a;
      break;
    case Op::remainder:
      if (y == 1) return Expr(0);
      break;
    case Op::min:
    case Op::max:
      if (a == b) return a;
      break;
    default: break;
  }
  return std::nullopt;
}

std::optional<Expr> fold(Op op, const std::vector<Expr>& operands) {
  if (operands.size() == 2) return fold_binary(op, operands[0], operands[1]);
  const std::optional<int64_t> first = operands[0].constant();
  if (!first) return std::nullopt;
  if (op == Op::select) return operands[*first != 0 ? 1 : 2];
  if (op == Op::negate) return Expr(0) - *first;
  return op == Op::logical_not ? std::optional(Expr(*first == 0)) : std::nullopt;
}

}  // namespace

Expr::Expr() : Expr(0) {}

Expr Expr::literal(Value value) {
  return Expr(std::make_shared<const Node>(Node{Op::literal, std::move(value), {}}));
}

Expr Expr::name(std::string name) {
  return Expr(std::make_shared<const Node>(Node{Op::name, std::move(name), {}}));
}

Expr Expr::apply(Op op, std::vector<Expr> operands) {
  if (std::optional<Expr> folded = fold(op, operands)) return *folded;
  int depth = 0;
  double size = 1;
  for (const Expr& operand : operands) {
    depth = std::max(depth, operand.node_->depth + 1);
    size += operand.size();
  }
  if (depth > max_depth) throw InputError("an expression is nested over {} deep", max_depth);
  return Expr(std::make_shared<const Node>(Node{op, {}, std::move(operands), depth, size}));
}

double Expr::size() const { return node_->size; }
Op Expr::op() const { return node_->op; }
const Value& Expr::value() const { return node_->value; }
const std::vector<Expr>& Expr::operands() const { return node_->operands; }

std::optional<int64_t> Expr::constant() const {
  if (op() != Op::literal || !std::holds_alternative<int64_t>(value())) return std::nullopt;
  return std::get<int64_t>(value());
}

std::set<std::string> Expr::names() const {
  if (op() == Op::name) return {std::get<std::string>(value())};
  std::set<std::string> result;
  for (const Expr& operand : operands()) result.merge(operand.names());
  return result;
}

Expr Expr::substitute(const std::map<std::string, Expr>& replacements) const {
  if (op() == Op::name) {
    const auto found = replacements.find(std::get<std::string>(value()));
    return found == replacements.end() ? *this : found->second;
  }
  if (operands().empty()) return *this;
  return apply(op(), map_to_vector(operands(), [&](const Expr& operand) {
                 return operand.substitute(replacements);
               }));
}

int64_t Expr::evaluate(const Sizes& sizes) const {
  const auto slots = map_to_vector(sizes, [](const auto& size) { return Value(size.second); });
  return BoundExpr(*this, keys_of(sizes)).integer(slots);
}

Value Expr::value_at(const Config& values) const {
  return BoundExpr(*this, keys_of(values)).value(map_to_vector(values, [](const auto& item) {
    return item.second;
  }));
}

bool Expr::operator==(const Expr& other) const {
  if (node_ == other.node_) return true;
  return op() == other.op() && value() == other.value() && operands() == other.operands();
}

Expr operator+(const Expr& a, const Expr& b) { return Expr::apply(Op::add, {a, b}); }
Expr operator-(const Expr& a, const Expr& b) { return Expr::apply(Op::subtract, {a, b}); }
Expr operator*(const Expr& a, const Expr& b) { return Expr::apply(Op::multiply, {a, b}); }
Expr operator/(const Expr& a, const Expr& b) { return Expr::apply(Op::quotient, {a, b}); }
Expr operator%(const Expr& a, const Expr& b) { return Expr::apply(Op::remainder, {a, b}); }
Expr operator<<(const Expr& a, const Expr& b) { return Expr::apply(Op::shift_left, {a, b}); }
Expr lt(const Expr& a, const Expr& b) { return Expr::apply(Op::less, {a, b}); }
Expr le(const Expr& a, const Expr& b) { return Expr::apply(Op::less_equal, {a, b}); }
Expr eq(const Expr& a, const Expr& b) { return Expr::apply(Op::equal, {a, b}); }
Expr min(const Expr& a, const Expr& b) { return Expr::apply(Op::min, {a, b}); }
Expr max(const Expr& a, const Expr& b) { return Expr::apply(Op::max, {a, b}); }
Expr ceil_div(const Expr& a, const Expr& b) { return (a + (b - 1)) / b; }

Expr both(const Expr& a, const Expr& b) {
  if (b.constant()) return Expr::apply(Op::logical_and, {b, a});
  return a == b ? a : Expr::apply(Op::logical_and, {a, b});
}

Expr either(const Expr& a, const Expr& b) {
  if (b.constant()) return Expr::apply(Op::logical_or, {b, a});
  return Expr::apply(Op::logical_or, {a, b});
}

Expr select(const Expr& condition, const Expr& then, const Expr& otherwise) {
  return then == otherwise ? then : Expr::apply(Op::select, {condition, then, otherwise});
}

}  // namespace warptune
