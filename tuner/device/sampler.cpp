#include "tuner/device/sampler.hpp"

#include <algorithm>
#include <cmath>

namespace warptune::tuner {
namespace {

constexpr double least_warm_up_ms = 5;
constexpr double most_warm_up_ms = 50;
constexpr double steady_change = 0.02;

/// How much slower than the best even a variant's fastest run must be, for it to be given up:
/// on a cold device, on one that is warming up, and after one, two and more samples.
constexpr double cold_margin = 2;
constexpr double warming_margin = 0.5;
constexpr std::array sample_margins = {0.15, 0.06, 0.03};
constexpr double noise_margins = 3;

}  // namespace

bool Sampler::is_clear_loser(double busy_ms) const {
  const size_t samples = std::min(taken_.samples_ms.size(), sample_margins.size());
  const double margin = warm_at_ms_                  ? sample_margins[samples - 1]
                        : busy_ms < least_warm_up_ms ? cold_margin
                                                     : warming_margin;
  return sampling_.best_ms > 0 &&
         least_ms_ > sampling_.best_ms * (1 + margin + noise_margins * sampling_.noise);
}

bool Sampler::add(double run_ms, const std::map<std::string, double>& kernel_ms,
                  double elapsed_ms) {
  const double busy_before = busy_ms_ + elapsed_ms_;
  const bool steady = std::abs(run_ms - previous_ms_) <= steady_change * run_ms;
  if (!warm_at_ms_) {
    // Only the latest run of the warm-up is kept, in case it is the last of all.
    taken_ = {.runs = taken_.runs};
    if (busy_before >= (steady ? least_warm_up_ms : most_warm_up_ms)) warm_at_ms_ = elapsed_ms_;
  }
  least_ms_ = taken_.runs++ == 0 ? run_ms : std::min(least_ms_, run_ms);
  previous_ms_ = run_ms;
  elapsed_ms_ = elapsed_ms;
  taken_.samples_ms.push_back(run_ms);
  for (const auto& [kernel, ms] : kernel_ms) taken_.kernel_ms[kernel] += ms;
  if (is_clear_loser(busy_before)) return false;
  const int64_t samples = std::ssize(taken_.samples_ms);
  return !warm_at_ms_ || samples < sampling_.least_samples ||
         (samples < sampling_.most_samples && elapsed_ms - *warm_at_ms_ < sampling_.budget_ms);
}

Measurement Sampler::result() const {
  Measurement measurement = taken_;
  for (auto& [kernel, ms] : measurement.kernel_ms)
    ms /= static_cast<double>(measurement.samples_ms.size());
  return measurement;
}

}  // namespace warptune::tuner
