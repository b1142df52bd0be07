#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/json.hpp"

namespace warptune {

/// Times are compared only under one of these. What a file does not say is empty.
struct BenchmarkKey {
  std::string name;
  std::string device;
  std::string timer;
  std::string cache;
  auto operator<=>(const BenchmarkKey&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// What may explain a change in time: the config, the compiler, registers, counters and so on.
using Facts = std::map<std::string, std::string>;

/// One benchmark as one process has measured it.
struct BenchmarkResult {
  /// The fact that is a hash of all that ran.
  static constexpr const char* code_fact = "code";

  BenchmarkKey key;
  /// One for each repetition; or just their median or mean, where only that is given.
  std::vector<double> times_ms;
  /// Not empty if it failed.
  std::string error;
  Facts facts;
  /// The same for results that one command measured in turn.
  std::string session;
  int64_t process = 0;

  /// Empty if it is not known.
  std::string code() const { return facts.contains(code_fact) ? facts.at(code_fact) : ""; }
  /// All that Google Benchmark has no place for, as the label of a repetition.
  std::string label() const;
};

/// Reads what Google Benchmark or nvbench writes as JSON, in old layouts too. Benchmarks that were
/// skipped are left out. A file is one process, but for our own, in which each repetition is one.
std::vector<BenchmarkResult> read_benchmarks(std::string_view text);

}  // namespace warptune
