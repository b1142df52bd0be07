#pragma once

#include "core/benchmark_file.hpp"
#include "tuner/bench/suite.hpp"
#include "tuner/run/subject.hpp"

namespace warptune::tuner {

/// The devices that benchmarks share, and their workers.
class Bench {
 public:
  explicit Bench(kernels::Notify notify) : notify(std::move(notify)) {}

  Device device(const DeviceRequest& request, const kernels::Preferences& preferences);
  /// What follows runs in new processes.
  void restart();

  DeviceFinder finder;
  kernels::Notify notify;

 private:
  std::map<std::string, Device> devices_;
};

/// A benchmark with its inputs and its reference, ready to run.
class Specimen {
 public:
  /// A config that is no longer valid gives way to the default, unless it is `strict`.
  Specimen(const Benchmark& benchmark, Bench& bench, bool strict);

  /// Builds it, and runs it once against the reference.
  Variant verify();
  /// Verifies, then times.
  BenchmarkResult measure();
  Counted profile(const std::vector<std::string>& metrics);

  const Subject& subject() const { return *subject_; }
  const Config& config() const { return config_; }
  const DeviceInfo& device() const { return device_.info(); }

 private:
  Facts facts_of(const Variant& variant) const;

  std::unique_ptr<kernels::Workload> workload_;
  Device device_;
  std::optional<Subject> subject_;
  Config config_;
  BenchmarkKey key_;
};

/// As it would be if the benchmark could be opened.
BenchmarkKey key_of(const Benchmark& benchmark, Bench& bench);

}  // namespace warptune::tuner
