#pragma once

#include <string>
#include <vector>

#include "core/json.hpp"

namespace warptune {

/// One benchmark as one process has measured it.
struct BenchmarkResult {
  std::string name;
  /// One for each repetition; or just their median or mean, where only that is given.
  std::vector<double> times_ms;
  /// Not empty if it failed.
  std::string error;
  /// What measured it, where the file says.
  std::string device;
};

/// Reads what Google Benchmark or nvbench writes as JSON, in old layouts too. Benchmarks that were
/// skipped are left out.
std::vector<BenchmarkResult> read_benchmarks(const Json& document);

}  // namespace warptune
