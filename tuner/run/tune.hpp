#pragma once

#include "db/lookup.hpp"
#include "tuner/run/evaluator.hpp"

namespace warptune::tuner {

/// What `tune` and `check` share.
struct RunOptions {
  /// Parameters that the search leaves at these values.
  Config fixed;
  uint64_t seed = 1;
  size_t jobs = 1;
  std::optional<Seconds> timeout;
};

struct TuneOptions {
  RunOptions run;
  std::string strategy = "random";
  /// Counts all configs under the key, those of earlier runs too.
  std::optional<size_t> evaluations;
  std::optional<Seconds> time;
  CacheState cache = CacheState::flushed;
  std::string database;
  std::vector<std::string> command;
};

struct TuneResult {
  db::Study study;
  /// Empty if no variant has passed.
  std::optional<db::Verdict> verdict;
  size_t evaluations = 0;
  size_t new_evaluations = 0;
  std::map<std::string, int64_t> statuses;
  /// The log of this run's first failure.
  std::string first_failure;
  bool interrupted = false;
  /// Milliseconds: the search's wall time, and what its lanes spent on each step.
  std::map<std::string, double> spent_ms;
};

/// Searches, stores each trial as it ends, and holds the final. Bad input is thrown before the
/// database is touched.
TuneResult tune(kernels::Workload& workload, const Problem& asked, const DeviceInfo& device,
                const TuneOptions& options);

struct CheckResult {
  Problem problem;
  size_t passed = 0;
  std::vector<Trial> failures;
};

/// Holds the default config, and then random ones, against the reference.
CheckResult check(kernels::Workload& workload, const Problem& asked, const DeviceInfo& device,
                  size_t variants, const RunOptions& options);

}  // namespace warptune::tuner
