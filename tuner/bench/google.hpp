#pragma once

#include <functional>
#include <memory>

#include "core/benchmark_file.hpp"

namespace warptune::tuner {

/// Runs measurements as Google Benchmark's, with the device's time as manual time. Each is one
/// repetition, so that repetitions differ as processes do.
class GoogleRuns {
 public:
  GoogleRuns();
  GoogleRuns(GoogleRuns&&) noexcept;
  ~GoogleRuns();

  const BenchmarkResult& run(const std::function<BenchmarkResult()>& measure);

  /// In the order in which they ran. Facts may be added.
  std::vector<BenchmarkResult> results;

  /// Google Benchmark's JSON.
  std::string json() const;

 private:
  class Collector;
  std::unique_ptr<Collector> collector_;
};

}  // namespace warptune::tuner
