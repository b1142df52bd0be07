#pragma once

#include <functional>
#include <memory>

#include "core/reflect.hpp"
#include "tuner/search/history.hpp"

namespace warptune::tuner {

WARPTUNE_ENUM(Method, model, genetic, local, random, exhaustive)

/// Chooses what to try next. Its choices follow from the seed and the history, so a resumed search
/// goes on as it would have.
class Strategy {
 public:
  virtual ~Strategy() = default;

  /// A valid point that is not in `history`, or nothing once there is none.
  virtual std::optional<Point> propose(const History& history) = 0;

  /// Whether the last trial of a budget must be kept for `conclude`.
  virtual bool concludes() const { return false; }
  /// An untried point that must be tried before the search ends, as it is known to be the best.
  virtual std::optional<Point> conclude(const History& /*history*/) { return std::nullopt; }
};

/// The trials of the same workload on another device, at another size or from older source text.
using Precedent = std::vector<Observation>;

struct StrategyOptions {
  Method method = Method::model;
  uint64_t seed = 1;
  std::vector<Precedent> precedents;
  /// Seek the whole front of `cost` against `second_cost`.
  bool pareto = false;
  /// The cost is the time, so each kernel can be judged by its own.
  bool by_kernel = false;
  /// Equal for points that give the same code, and empty where that is not known.
  std::function<std::string(const Point&)> code_of;
};

/// `space` must outlive the strategy.
std::unique_ptr<Strategy> make_strategy(const Space& space, StrategyOptions options);

}  // namespace warptune::tuner
