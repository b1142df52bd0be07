#pragma once

#include "core/process.hpp"
#include "tuner/worker/residency.hpp"

namespace warptune::tuner {

/// Applies the measuring rules on any back end. Buffers stay on the device between requests.
class Executor {
 public:
  explicit Executor(const DeviceInfo& device);

  Compiled compile(const Request& request);
  /// Throws VariantError unless one run gives the reference result.
  void check(const Request& request);
  /// Makes one run, and writes its results where the dataset has the expected ones.
  void record(const Request& request);
  Measurement measure(const Request& request);
  Counted profile(const Request& request);

 private:
  /// A request's kernels and buffers, on the device.
  struct Job {
    const Request& request;
    Executable& executable;
    Buffers& buffers;
  };

  Job prepare(const Request& request);
  Executable& load(const Request& request);
  static void launch_each(const Job& job, const Plan& plan);
  static void enqueue(const Job& job, const Plan& plan);
  Timeline run(const Job& job, const Plan& plan, Timing timing = Timing::none);
  void run_checked(const Job& job);
  /// Brings the buffers and the cache to the state in which a run starts.
  void reset(const Job& job);
  Timeline timed_run(const Job& job, Timing timing);
  double mean_power(const Job& job, double run_ms);

  DeviceInfo device_;
  std::unique_ptr<Backend> backend_;
  /// By what they were built from, the most recent first. Finalists take turns, and all stay
  /// loaded.
  std::list<std::pair<std::string, std::unique_ptr<Executable>>> loaded_;
  Residency residency_;
  std::unique_ptr<Memory> cache_filler_;
  std::vector<char> staging_;
  /// The device has run kernels from the one until the other, with no long pause.
  Clock::time_point busy_from_;
  Clock::time_point busy_until_;
};

}  // namespace warptune::tuner
