#pragma once

#include "tuner/worker/backend.hpp"
#include "tuner/worker/cuda/profiler_api.hpp"

namespace warptune::tuner::cuda {

/// How to collect some metrics on one chip. Making one needs no GPU.
class CounterPlan {
 public:
  /// Takes those of `metrics` that the chip has. `availability` may be null.
  CounterPlan(const profiler::Api& api, const std::string& chip, const uint8_t* availability,
              const std::vector<std::string>& metrics);

  const std::vector<std::string>& metrics() const { return metrics_; }
  const std::vector<uint8_t>& image() const { return image_; }
  size_t passes() const { return passes_; }

  /// Without those that are not numbers, such as the hit rate of a cache that was never asked.
  Counters evaluate(const std::vector<uint8_t>& data) const;

 private:
  const profiler::Api& api_;
  std::shared_ptr<void> host_;
  std::vector<std::string> metrics_;
  std::vector<uint8_t> image_;
  size_t passes_ = 0;
};

/// The usual metrics and `asked`, over one range around `run`, which must wait for the device.
/// Throws EnvironmentError, with the remedy, if the machine refuses.
Counted collect_counters(const Library& cupti, Handle context, size_t device,
                         const std::vector<std::string>& asked,
                         const std::function<void()>& prepare, const std::function<void()>& run);

}  // namespace warptune::tuner::cuda
