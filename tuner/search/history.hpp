#pragma once

#include <unordered_set>

#include "core/space.hpp"

namespace warptune::tuner {

/// What is known of one config. A cost is positive, and less is better.
struct Observation {
  Point point;
  /// Its trial is under way.
  bool pending = false;
  /// Zero for a failure.
  double cost = 0;
  /// What is traded against `cost` on a Pareto front.
  double second_cost = 0;
  std::map<std::string, double> kernel_ms;

  bool passed() const { return !pending && cost > 0; }
};

uint64_t fingerprint(const Point& point);

/// The configs of a space that have been proposed, in this run or an earlier one, in order.
class History {
 public:
  /// Returns its position, for `settle`.
  size_t add(Observation observation);
  void settle(size_t position, Observation outcome);

  bool contains(const Point& point) const { return tried_.contains(fingerprint(point)); }
  const std::vector<Observation>& all() const { return all_; }
  size_t size() const { return all_.size(); }

  /// Up to `count` of those that passed, the best first.
  std::vector<const Observation*> leaders(size_t count) const;

  /// How many there had been at the last gain of over a percent.
  size_t last_gain() const { return last_gain_; }

 private:
  double standard_ = HUGE_VAL;
  size_t last_gain_ = 0;
  std::vector<Observation> all_;
  std::unordered_set<uint64_t> tried_;
};

/// Whether so many trials have gone by without a gain that a further one is unlikely.
bool has_converged(const History& history);

}  // namespace warptune::tuner
