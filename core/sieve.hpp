#pragma once

#include "core/space.hpp"

namespace warptune {

/// Constraints compiled for parameters that get their values one after another. Each distinct
/// subexpression is computed once, as soon as its parameters have values, and one that depends on
/// a single parameter is a table.
class Sieve {
 public:
  /// `undefined` is for an error, such as a division by zero, that another constraint may yet
  /// make harmless.
  enum class Outcome : unsigned char { fails, passes, undefined };

  /// `parameters` are in the order of assignment. Each constraint must name at least one.
  Sieve(std::vector<Parameter> parameters, const std::vector<Expr>& constraints);

  /// The state of one pass.
  struct State {
    std::vector<double> registers;
    std::vector<size_t> positions;
  };
  State start() const { return {constants_, std::vector<size_t>(parameters_.size())}; }

  /// Gives parameter `depth` a value, and applies the constraints that this decides.
  Outcome assign(State& state, size_t depth, size_t position) const;

  /// The value of a constraint by the exact rules, which throw InputError.
  bool holds(const State& state, size_t constraint) const;

 private:
  /// `Op::name` loads `tables_[a + position]`; `Op::fail` tests register `a` for constraint `b`.
  struct Instruction {
    Op op;
    uint32_t target, a, b, c;
  };
  /// A register, and the depth from which it has its value; -1 for a constant.
  struct Slot {
    uint32_t index;
    int depth;
  };

  Slot compile(const Expr& expr, std::map<std::string, Slot>& known);
  Slot tabulate(const Expr& expr, const std::set<std::string>& names);
  Slot new_slot(int depth, double constant);

  std::vector<Parameter> parameters_;
  std::vector<std::string> names_;
  std::vector<BoundExpr> exact_;
  std::vector<double> constants_;
  std::vector<double> tables_;
  std::vector<std::vector<Instruction>> code_;
};

}  // namespace warptune
