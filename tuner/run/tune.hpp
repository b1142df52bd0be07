#pragma once

#include "tuner/run/tuning.hpp"

namespace warptune::tuner {

struct TuneResult {
  db::Study study;
  /// Empty if no variant has passed.
  std::optional<db::Verdict> verdict;
  Tuning::Tally tally;
  std::map<std::string, int64_t> statuses;
  std::vector<db::Failures> failures;
  /// The studies that it started from.
  size_t precedents = 0;
  int64_t timed_runs = 0;
  int64_t twins = 0;
  /// Milliseconds: the search's wall time, and what its lanes spent on each step.
  std::map<std::string, double> spent_ms;
};

/// These search, store each trial as it ends, and hold the final. Bad input is thrown before the
/// database is touched.
TuneResult tune(kernels::Workload& workload, const Problem& asked, const DeviceInfo& device,
                const TuneOptions& options);
TuneResult replay(const std::string& path, const Problem& asked, const TuneOptions& options);

/// What a search has come to.
TuneResult result_of(const Tuning& tuning, const db::Database& database);

struct CheckResult {
  Problem problem;
  size_t passed = 0;
  std::vector<Trial> failures;
};

/// Holds the default config, and then random ones, against the reference.
CheckResult check(kernels::Workload& workload, const Problem& asked, const DeviceInfo& device,
                  size_t variants, const RunOptions& options);

}  // namespace warptune::tuner
