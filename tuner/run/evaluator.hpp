#pragma once

#include <atomic>

#include "kernels/workload.hpp"
#include "tuner/device/device.hpp"

namespace warptune::tuner {

/// A config on its way through the steps. Once `trial.status` is not `ok`, steps do nothing.
struct Variant {
  Trial trial;
  Program program;
  Compiled compiled;
  bool ok() const { return trial.status == Status::ok; }
};

/// Time that is not the tuner's own, summed over lanes.
struct Work {
  std::atomic<double> generating_ms = 0;
  std::atomic<double> compiling_ms = 0;
  std::atomic<double> running_ms = 0;
};

/// Takes configs of one workload through generating, compiling, checking and timing, each step
/// under a deadline. Threads may call it at once, each with its own lane of the device.
class Evaluator {
 public:
  /// Without a `timeout`, deadlines follow the time that the first correct variant takes.
  Evaluator(const kernels::Workload& workload, Device& device, std::optional<Seconds> timeout);

  /// Generates and compiles the variant, and checks it on `instance`.
  Variant verify(size_t lane, const Config& config, const kernels::Instance& instance);
  /// Sets the trial's measurement and time.
  void measure(size_t lane, Variant& variant, const Dataset& dataset, const Sampling& sampling);

  const Device& device() const { return device_; }
  const Work& work() const { return work_; }

 private:
  Seconds run_limit() const;

  const kernels::Workload& workload_;
  Device& device_;
  std::optional<Seconds> timeout_;
  std::atomic<double> first_check_ms_ = 0;
  Work work_;
};

/// Calls `work(lane)` on a thread for each lane until it returns false. After an exception no lane
/// starts more work, and the first exception is rethrown.
void run_lanes(size_t lanes, const std::function<bool(size_t)>& work);

}  // namespace warptune::tuner
