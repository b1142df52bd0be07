#pragma once

#include <cstddef>
#include <vector>

namespace warptune::reports {

struct Interval {
  double low;
  double high;
};

/// An interval that holds the true median with at least 95% confidence, whatever the
/// distribution. It needs six values; of fewer it is their range.
Interval median_interval(std::vector<double> values);

/// Whether `times` are slower than `others`, which were taken in turn with them: the interval of
/// the median ratio lies above one by more than `least_effect`.
bool shown_slower(const std::vector<double>& times, const std::vector<double>& others,
                  double least_effect);

}  // namespace warptune::reports
