#include "reports/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace warptune::reports {

Interval median_interval(std::vector<double> values) {
  constexpr double tail = 0.025;
  std::ranges::sort(values);
  const auto n = static_cast<double>(values.size());
  const auto chance_of_exactly = [&](double k) {
    return std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) - n * M_LN2);
  };
  // The number of values below the true median is binomial.
  size_t dropped = 0;
  for (double chance = chance_of_exactly(0);; ++dropped) {
    chance += chance_of_exactly(static_cast<double>(dropped + 1));
    if (chance > tail) break;
  }
  return {values[dropped], values[values.size() - 1 - dropped]};
}

bool shown_slower(const std::vector<double>& times, const std::vector<double>& others,
                  double least_effect) {
  std::vector<double> ratios(times.size());
  std::ranges::transform(times, others, ratios.begin(), std::divides());
  return median_interval(ratios).low > 1 + least_effect;
}

}  // namespace warptune::reports
