#pragma once

#include "reports/distributions.hpp"

namespace warptune::reports {

/// A lasting change in a series: a step, or a slow drift.
struct Shift {
  /// The first value after a step, or the first of a drift.
  size_t first = 0;
  /// The same as `first` for a step.
  size_t last = 0;
  /// As a fraction: 0.05 is 5% more.
  double change = 0;

  bool is_drift() const { return last > first; }
};

struct Trend {
  /// In order.
  std::vector<Shift> shifts;
  /// Of the logarithms about their levels and drifts, lone outliers included.
  Variance noise;
};

/// Finds the shifts of at least `least_effect` in positive `values`. `risk` is the chance that is
/// allowed for finding one in mere noise. A new level must last for three values, or for the last
/// two, and for longer where outliers are common.
Trend find_trend(const std::vector<double>& values, double least_effect, double risk);

}  // namespace warptune::reports
