#pragma once

#include "core/trial.hpp"

namespace warptune::tuner {

struct Sampling {
  CacheState cache = CacheState::warm;
  int64_t least_samples = 3;
  int64_t most_samples = 20;
  /// Sampling ends after this long, once it has the least samples.
  double budget_ms = 50;
  /// If not zero, sampling ends as soon as the variant is clearly slower than this.
  double best_ms = 0;
  /// How far above their median the samples of this device tend to stray, as a fraction.
  double noise = 0;
  bool energy = false;
  WARPTUNE_FIELDS(cache, least_samples, most_samples, budget_ms, best_ms, noise, energy)
};

/// Decides, run by run, which runs warm the device up, which are samples, and when there are
/// enough.
class Sampler {
 public:
  /// The device has been kept busy for the last `busy_ms`.
  Sampler(const Sampling& sampling, double busy_ms) : sampling_(sampling), busy_ms_(busy_ms) {}

  /// Takes a run that ended `elapsed_ms` after the first began. Returns whether to make another.
  bool add(double run_ms, const std::map<std::string, double>& kernel_ms, double elapsed_ms);

  Measurement result() const;

 private:
  bool is_clear_loser(double busy_ms) const;

  Sampling sampling_;
  double busy_ms_;
  double previous_ms_ = 0;
  double least_ms_ = 0;
  /// When the warm-up ended.
  std::optional<double> warm_at_ms_;
  double elapsed_ms_ = 0;
  Measurement taken_;
};

}  // namespace warptune::tuner
