#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/expr.hpp"

namespace warptune {
namespace {

template <typename Operand>
std::optional<Value> compare(Op op, const Operand& a, const Operand& b) {
  switch (op) {
    case Op::less: return int64_t{a < b};
    case Op::less_equal: return int64_t{a <= b};
    case Op::greater: return int64_t{a > b};
    case Op::greater_equal: return int64_t{a >= b};
    case Op::equal: return int64_t{a == b};
    case Op::not_equal: return int64_t{a != b};
    case Op::min: return std::min(a, b);
    case Op::max: return std::max(a, b);
    default: return std::nullopt;
  }
}

template <typename Number>
Number divisor(Number value) {
  if (value == 0) throw InputError("division by zero");
  return value;
}

double finite(double value) {
  if (!std::isfinite(value)) throw InputError("a result is not a finite number");
  return value;
}

double real_modulo(double a, double b) {
  const double rest = std::fmod(a, divisor(b));
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

Value real_arithmetic(Op op, double a, double b) {
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / divisor(b);
    case Op::floor_divide: return std::round((a - real_modulo(a, b)) / b);
    case Op::modulo: return real_modulo(a, b);
    case Op::power: return finite(std::pow(b < 0 ? divisor(a) : a, b));
    default: throw InputError("{} and {} must be integers here", a, b);
  }
}

int64_t integer_arithmetic(Op op, int64_t x, int64_t y) {
  __extension__ using Wide = __int128;
  const Wide a = x;
  const auto rounds_away = [&] { return a % divisor(y) != 0 && (x < 0) != (y < 0); };
  if ((op == Op::shift_left || op == Op::shift_right) && (y < 0 || y > 63)) {
    throw InputError("cannot shift by {}", y);
  }
  Wide result = 0;
  switch (op) {
    case Op::add: result = a + y; break;
    case Op::subtract: result = a - y; break;
    case Op::multiply: result = a * y; break;
    case Op::quotient: result = a / divisor(y); break;
    case Op::remainder: result = a % divisor(y); break;
    case Op::floor_divide: result = a / divisor(y) - (rounds_away() ? 1 : 0); break;
    case Op::modulo: result = a % divisor(y) + (rounds_away() ? y : 0); break;
    case Op::shift_left: result = a << y; break;
    case Op::shift_right: result = a >> y; break;
    case Op::power:
      // Past 64 factors only 0, 1 and -1 still fit, and only the parity matters.
      result = 1;
      for (int64_t i = y > 66 ? 66 + y % 2 : y; i > 0 && result == int64_t(result); --i)
        result *= a;
      break;
    case Op::bit_and: result = a & y; break;
    case Op::bit_xor: result = a ^ y; break;
    default: result = a | y; break;
  }
  if (result < INT64_MIN || result > INT64_MAX) {
    throw InputError("arithmetic on {} and {} overflows 64 bits", x, y);
  }
  return static_cast<int64_t>(result);
}

int64_t whole(double value) {
  if (!(std::abs(value) < 0x1p63)) throw InputError("{} overflows 64 bits", value);
  return static_cast<int64_t>(value);
}

Value apply_function(Op op, const Value& operand) {
  if (op == Op::fail) throw InputError("{}", to_text(operand));
  const double x = real_of(operand);
  const auto rounded = [&](double result) {
    return std::holds_alternative<int64_t>(operand) ? operand : Value(whole(result));
  };
  switch (op) {
    case Op::abs: return x < 0 ? apply_binary(Op::subtract, int64_t{0}, operand) : operand;
    case Op::to_integer: return rounded(std::trunc(x));
    case Op::ceil: return rounded(std::ceil(x));
    case Op::floor: return rounded(std::floor(x));
    case Op::round: return rounded(std::nearbyint(x));
    case Op::sqrt: return finite(std::sqrt(x));
    case Op::log2: return finite(std::log2(x));
    case Op::exp: return finite(std::exp(x));
    case Op::sin: return std::sin(x);
    case Op::cos: return std::cos(x);
    default: return x;
  }
}

}  // namespace

bool truth(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return !text->empty();
  return real_of(value) != 0;
}

double real_of(const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  throw InputError("'{}' is not a number", to_text(value));
}

Value apply_binary(Op op, const Value& a, const Value& b) {
  const auto* x = std::get_if<int64_t>(&a);
  const auto* y = std::get_if<int64_t>(&b);
  if (x != nullptr && y != nullptr && op != Op::divide && (op != Op::power || *y >= 0)) {
    if (std::optional<Value> result = compare(op, *x, *y)) return *result;
    return integer_arithmetic(op, *x, *y);
  }
  if (std::holds_alternative<std::string>(a) || std::holds_alternative<std::string>(b)) {
    const bool comparable = a.index() == b.index() || op == Op::equal || op == Op::not_equal;
    if (std::optional<Value> result = compare(op, a, b); result && comparable) return *result;
    if (op == Op::add && comparable) return to_text(a) + to_text(b);
    throw InputError("cannot calculate with '{}' and '{}'", to_text(a), to_text(b));
  }
  if (std::optional<Value> result = compare(op, real_of(a), real_of(b))) return *result;
  return real_arithmetic(op, real_of(a), real_of(b));
}

BoundExpr::BoundExpr(const Expr& expr, const std::vector<std::string>& names)
    : op_(expr.op()), literal_(expr.value()) {
  if (op_ == Op::name) {
    const auto& name = std::get<std::string>(literal_);
    // The last of equal names is the innermost.
    const auto found = std::find(names.rbegin(), names.rend(), name);
    if (found == names.rend()) throw InputError("unknown name '{}'", name);
    slot_ = static_cast<size_t>(names.rend() - found - 1);
  }
  for (const Expr& operand : expr.operands()) operands_.emplace_back(operand, names);
}

Value BoundExpr::value(const std::vector<Value>& slots) const {
  switch (op_) {
    case Op::literal: return literal_;
    case Op::name: return slots[slot_];
    case Op::negate: return apply_binary(Op::subtract, int64_t{0}, operands_[0].value(slots));
    case Op::logical_not: return int64_t{!operands_[0].holds(slots)};
    case Op::select: return operands_[operands_[0].holds(slots) ? 1 : 2].value(slots);
    case Op::logical_and:
    case Op::logical_or: {
      Value first = operands_[0].value(slots);
      return truth(first) == (op_ == Op::logical_and) ? operands_[1].value(slots) : first;
    }
    default:
      if (operands_.size() == 1) return apply_function(op_, operands_[0].value(slots));
      return apply_binary(op_, operands_[0].value(slots), operands_[1].value(slots));
  }
}

int64_t BoundExpr::integer(const std::vector<Value>& slots) const {
  const Value result = value(slots);
  if (const auto* integer = std::get_if<int64_t>(&result)) return *integer;
  throw InputError("'{}' is not an integer", to_text(result));
}

bool BoundExpr::holds(const std::vector<Value>& slots) const { return truth(value(slots)); }

}  // namespace warptune
