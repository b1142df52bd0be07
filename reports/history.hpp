#pragma once

#include "db/benchmarks.hpp"
#include "reports/change_points.hpp"

namespace warptune::reports {

/// One benchmark over its labels.
struct History {
  db::Series series;
  /// For each label, the median over its processes.
  std::vector<double> times_ms;
  Trend trend;

  /// Whether a label from its end on has been accepted.
  bool accepted(const Shift& shift) const;
  /// Whether it is a slowdown that has been neither accepted nor undone.
  bool stands(const Shift& shift) const;

  double least_effect = 0;
};

std::vector<History> analyse_histories(std::vector<db::Series> all, double least_effect);

Json history_json(const History& history);
std::string history_text(const std::vector<History>& histories);

/// Such as "+3.1%".
std::string format_change(double fraction);

}  // namespace warptune::reports
