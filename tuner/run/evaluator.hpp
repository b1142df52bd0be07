#pragma once

#include <atomic>

#include "tuner/device/protocol.hpp"

namespace warptune::tuner {

/// A config on its way through the steps. Once `trial.status` is not `ok`, steps do nothing.
struct Variant {
  Trial trial;
  /// For each problem that its time is a mean over; usually one.
  std::vector<std::pair<Program, Compiled>> builds;
  std::vector<double> times_ms;

  bool ok() const { return trial.status == Status::ok; }
};

/// What is not the tuner's own work, summed over lanes.
struct Work {
  std::atomic<double> generating_ms = 0;
  std::atomic<double> compiling_ms = 0;
  std::atomic<double> running_ms = 0;
  std::atomic<int64_t> timed_runs = 0;
  /// The trials that took the results of an earlier one with the same binary.
  std::atomic<int64_t> twins = 0;
};

/// Turns configs into trials: on a device, or from a recording. Threads may call it at once, each
/// with its own lane.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  virtual size_t lanes() const = 0;
  virtual size_t card_of(size_t /*lane*/) const { return 0; }

  /// Equal for configs that generate the same code. Empty if that cannot be told before compiling.
  virtual std::string code_of(const Config& /*config*/) { return ""; }

  /// Builds the variant, and checks it.
  virtual Variant verify(size_t lane, const Config& config) = 0;
  /// Sets the trial's measurement and time.
  virtual void measure(size_t lane, Variant& variant, const Sampling& sampling) = 0;
  /// Both steps, for a search. `sampling` is asked when the timing is about to start.
  virtual Trial evaluate(size_t lane, const Config& config,
                         const std::function<Sampling()>& sampling) = 0;

  /// The usual hardware counters of a correct variant, and `metrics`.
  virtual Counted profile(size_t /*lane*/, const Variant& /*variant*/, CacheState /*cache*/,
                          const std::vector<std::string>& /*metrics*/) {
    return {{}, "a recording has no counters"};
  }

  /// Makes ready a further size to check finalists at, if there is one. No lane may be busy.
  virtual bool prepare_further() { return false; }
  virtual Trial verify_further(size_t /*lane*/, const Config& config) { return {config}; }

  const Work& work() const { return work_; }

 protected:
  Work work_;
};

}  // namespace warptune::tuner
