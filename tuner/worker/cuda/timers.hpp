#pragma once

#include "tuner/worker/backend.hpp"
#include "tuner/worker/cuda/driver.hpp"

namespace warptune::tuner::cuda {

/// Times one run at a time, on the default stream.
class Timer {
 public:
  virtual ~Timer() = default;
  virtual void start() = 0;
  /// Waits for the device. `kernels` has the kernel of each launch since `start`.
  virtual Timeline stop(const std::vector<size_t>& kernels) = 0;
};

/// CUPTI's activity records: each kernel's own start and end. One for each process.
std::unique_ptr<Timer> cupti_timer(const Driver& driver);

/// A pair of CUDA events around the run, which adds launch latency and tells no kernels apart.
std::unique_ptr<Timer> event_timer(const Driver& driver);

}  // namespace warptune::tuner::cuda
