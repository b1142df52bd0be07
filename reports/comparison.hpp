#pragma once

#include "db/benchmarks.hpp"

namespace warptune::reports {

/// The worst first.
WARPTUNE_ENUM(Outcome, failed, slower, inconclusive, faster, added, removed, same)

constexpr double usual_least_effect = 0.02;

/// One benchmark on both sides.
struct Comparison {
  struct Side {
    /// The geometric mean over the processes; zero if there are none.
    double time_ms = 0;
    size_t processes = 0;
  };
  struct Difference {
    std::string what;
    std::string before;
    std::string after;
  };

  BenchmarkKey key;
  Outcome verdict = Outcome::inconclusive;
  Side base;
  Side next;
  /// The 95% confidence interval of `change()`, where the noise is known.
  std::optional<std::pair<double, double>> interval;
  /// Why it failed, or what would settle it.
  std::string reason;
  std::vector<Difference> differences;

  /// As a fraction: 0.05 is 5% slower.
  std::optional<double> change() const;
  bool is_bad() const { return verdict == Outcome::slower || verdict == Outcome::failed; }
};

struct CompareOptions {
  /// No smaller change is called slower or faster.
  double least_effect = usual_least_effect;
  /// Pairs by name alone, whatever the device, timer and cache state.
  bool across = false;
  /// Earlier labels, which tell how noisy each benchmark is.
  std::vector<db::Series> history;
  /// How many benchmarks the whole suite has, if these are only a part.
  size_t suite_size = 0;
};

/// The worst first. Throws InputError if the sides have nothing in common, or were measured in
/// different ways.
std::vector<Comparison> compare(const std::vector<BenchmarkResult>& base,
                                const std::vector<BenchmarkResult>& next,
                                const CompareOptions& options);

}  // namespace warptune::reports
