#include "core/program.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace warptune {
namespace {

using Slots = std::vector<Value>;
using Action = std::function<void(Slots&)>;
using Visitor = std::function<void(const Dispatch&)>;

/// Turns a plan into closures once, so that a million launches resolve no names.
class Binder {
 public:
  Binder(std::vector<std::string> names, const Visitor& visit)
      : names_(std::move(names)), visit_(visit) {}

  Action operator()(const Plan& plan) {
    return [actions = map_to_vector(plan, [&](const Step& step) {
              return std::visit(*this, step.action);
            })](Slots& slots) {
      for (const Action& action : actions) action(slots);
    };
  }

  Action operator()(const Launch& launch) {
    auto grid = map_to_vector(launch.grid, [&](const Expr& blocks) { return bind(blocks); });
    auto values = map_to_vector(launch.arguments, [&](const Argument& a) { return bind(a.value); });
    Dispatch dispatch{&launch, {}, std::vector<int64_t>(values.size())};
    return [grid, values, dispatch, &visit = visit_](Slots& slots) mutable {
      for (size_t i = 0; i < grid.size(); ++i) dispatch.grid.at(i) = grid[i].integer(slots);
      if (std::ranges::min(dispatch.grid) <= 0) return;
      for (size_t i = 0; i < values.size(); ++i) dispatch.integers[i] = values[i].integer(slots);
      visit(dispatch);
    };
  }

  Action operator()(const Loop& loop) {
    const BoundExpr first = bind(loop.first);
    names_.push_back(loop.variable);
    Action action = [first, condition = bind(loop.condition),
                     next = bind(Expr::name(loop.variable) + loop.step),
                     body = (*this)(loop.body)](Slots& slots) {
      slots.push_back(first.value(slots));
      for (; condition.holds(slots); slots.back() = next.value(slots)) body(slots);
      slots.pop_back();
    };
    names_.pop_back();
    return action;
  }

  Action operator()(const Branch& branch) {
    return [condition = bind(branch.condition), then = (*this)(branch.then),
            otherwise = (*this)(branch.otherwise)](Slots& slots) {
      (condition.holds(slots) ? then : otherwise)(slots);
    };
  }

 private:
  BoundExpr bind(const Expr& expr) const { return {expr, names_}; }

  std::vector<std::string> names_;
  const Visitor& visit_;
};

}  // namespace

void for_each_dispatch(const Plan& plan, const Sizes& sizes, const Visitor& visit) {
  Slots slots = map_to_vector(sizes, [](const auto& size) { return Value(size.second); });
  Binder binder(keys_of(sizes), visit);
  binder(plan)(slots);
}

int64_t count_launches(const Program& program) {
  int64_t launches = 0;
  for_each_dispatch(program.plan, program.sizes, [&](const Dispatch&) { ++launches; });
  return launches;
}

}  // namespace warptune
