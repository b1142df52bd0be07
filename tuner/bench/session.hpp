#pragma once

#include "reports/comparison.hpp"
#include "tuner/bench/google.hpp"
#include "tuner/bench/specimen.hpp"

namespace warptune::tuner {

struct SessionOptions {
  size_t processes = 5;
  /// With two checkouts, undecided benchmarks get further processes, up to this many.
  size_t most_processes = 20;
  double least_effect = reports::usual_least_effect;
  /// A config that is not valid is an error.
  bool strict = false;
};

/// Measures each benchmark in each of `roots`, taking turns, with new processes for each turn. The
/// last root is the new side. A benchmark whose file another root lacks is left out there.
std::vector<GoogleRuns> run_session(const std::vector<Benchmark>& suite,
                                    const std::vector<std::string>& roots, Bench& bench,
                                    const SessionOptions& options);

}  // namespace warptune::tuner
