// Registers are doubles. Whatever a double cannot hold exactly, be it a string, a huge integer or
// an error, is a NaN, and a constraint that comes to NaN is decided by the exact rules.

#include "core/sieve.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

constexpr double unknown = NAN;

double exact(double value) { return std::abs(value) < 0x1p52 ? value : unknown; }

double number_in(const BoundExpr& expr, const std::vector<Value>& slots) {
  try {
    const Value value = expr.value(slots);
    return std::holds_alternative<std::string>(value) ? unknown : exact(real_of(value));
  } catch (const InputError&) {
    return unknown;
  }
}

/// For the integers that constraints nearly always have.
double on_naturals(Op op, double a, double b) {
  const auto x = static_cast<int64_t>(a);
  const auto y = static_cast<int64_t>(b);
  if (a < 0 || b <= 0 || static_cast<double>(x) != a || static_cast<double>(y) != b) return unknown;
  if (op == Op::bit_and) return static_cast<double>(x & y);
  if (op == Op::shift_left) return y < 52 ? exact(a * static_cast<double>(1LL << y)) : unknown;
  const auto quotient = static_cast<double>(static_cast<int64_t>(a / b));
  return op == Op::floor_divide || op == Op::quotient ? quotient : a - quotient * b;
}

double compute(Op op, double a, double b, double c) {
  if (std::isnan(a)) return unknown;
  switch (op) {
    case Op::logical_and: return a != 0 ? b : a;
    case Op::logical_or: return a != 0 ? a : b;
    case Op::select: return a != 0 ? b : c;
    default: break;
  }
  if (std::isnan(b)) return unknown;
  switch (op) {
    case Op::logical_not: return a == 0;
    case Op::negate: return -a;
    case Op::add: return exact(a + b);
    case Op::subtract: return exact(a - b);
    case Op::multiply: return exact(a * b);
    case Op::divide: return exact(a / b);
    case Op::less: return a < b;
    case Op::less_equal: return a <= b;
    case Op::greater: return a > b;
    case Op::greater_equal: return a >= b;
    case Op::equal: return a == b;
    case Op::not_equal: return a != b;
    case Op::min: return std::min(a, b);
    case Op::max: return std::max(a, b);
    case Op::abs: return std::abs(a);
    case Op::ceil: return std::ceil(a);
    case Op::floor: return std::floor(a);
    case Op::to_integer: return std::trunc(a);
    case Op::floor_divide:
    case Op::modulo:
    case Op::quotient:
    case Op::remainder:
    case Op::bit_and:
    case Op::shift_left: return on_naturals(op, a, b);
    default: return unknown;
  }
}

}  // namespace

Sieve::Sieve(std::vector<Parameter> parameters, const std::vector<Expr>& constraints)
    : parameters_(std::move(parameters)),
      names_(map_to_vector(parameters_, std::mem_fn(&Parameter::name))),
      constants_(1),
      code_(parameters_.size()) {
  std::map<std::string, Slot> known;
  for (const Expr& constraint : constraints) {
    const Slot slot = compile(constraint, known);
    code_.at(slot.depth).push_back({Op::fail, 0, slot.index, static_cast<uint32_t>(exact_.size())});
    exact_.emplace_back(constraint, names_);
  }
}

Sieve::Slot Sieve::new_slot(int depth, double constant) {
  constants_.push_back(constant);
  return {static_cast<uint32_t>(constants_.size() - 1), depth};
}

Sieve::Slot Sieve::tabulate(const Expr& expr, const std::set<std::string>& names) {
  const BoundExpr bound(expr, {names.begin(), names.end()});
  if (names.empty()) return new_slot(-1, number_in(bound, {}));
  const auto depth = std::ranges::find(names_, *names.begin()) - names_.begin();
  const Slot slot = new_slot(static_cast<int>(depth), 0);
  code_[depth].push_back({Op::name, slot.index, static_cast<uint32_t>(tables_.size())});
  for (const Value& value : parameters_[depth].values) tables_.push_back(number_in(bound, {value}));
  return slot;
}

Sieve::Slot Sieve::compile(const Expr& expr, std::map<std::string, Slot>& known) {
  const std::set<std::string> names = expr.names();
  std::array<uint32_t, 3> operands = {};
  int depth = 0;
  for (size_t i = 0; names.size() > 1 && i < expr.operands().size(); ++i) {
    const Slot operand = compile(expr.operands()[i], known);
    operands.at(i) = operand.index;
    depth = std::max(depth, operand.depth);
  }
  const auto [a, b, c] = operands;
  const auto [entry, added] = known.try_emplace(
      names.size() > 1 ? fmt::format("#{} {} {} {}", static_cast<int>(expr.op()), a, b, c)
                       : expr.text());
  if (!added) return entry->second;
  if (names.size() <= 1) return entry->second = tabulate(expr, names);
  entry->second = new_slot(depth, 0);
  code_[depth].push_back({expr.op(), entry->second.index, a, b, c});
  return entry->second;
}

bool Sieve::holds(const State& state, size_t constraint) const {
  std::vector<Value> slots(parameters_.size());
  for (size_t i = 0; i < slots.size(); ++i) slots[i] = parameters_[i].values[state.positions[i]];
  return exact_[constraint].holds(slots);
}

Sieve::Outcome Sieve::assign(State& state, size_t depth, size_t position) const {
  state.positions[depth] = position;
  double* registers = state.registers.data();
  Outcome outcome = Outcome::passes;
  for (const auto& [op, target, a, b, c] : code_[depth]) {
    if (op == Op::name) {
      registers[target] = tables_[a + position];
    } else if (op != Op::fail) {
      registers[target] = compute(op, registers[a], registers[b], registers[c]);
    } else if (registers[a] == 0) {
      return Outcome::fails;
    } else if (std::isnan(registers[a])) {
      try {
        if (!holds(state, b)) return Outcome::fails;
      } catch (const InputError&) {
        outcome = Outcome::undefined;
      }
    }
  }
  return outcome;
}

}  // namespace warptune
