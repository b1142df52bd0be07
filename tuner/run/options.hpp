#pragma once

#include "core/process.hpp"
#include "kernels/workload.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune::tuner {

/// What `tune` and `check` share.
struct RunOptions {
  /// Parameters that the search leaves at these values.
  Config fixed;
  uint64_t seed = 1;
  size_t jobs = 1;
  std::optional<Seconds> timeout;
  kernels::Notify notify = [](const std::string&) {};
};

struct TuneOptions {
  RunOptions run;
  Method method = Method::model;
  /// Counts all configs under the key, those of earlier runs too.
  std::optional<size_t> evaluations;
  /// Of the space.
  std::optional<double> fraction;
  std::optional<Seconds> time;
  /// Use no results of other devices and sizes.
  bool cold = false;
  CacheState cache = CacheState::flushed;
  std::string objective = "time";
  kernels::Named metrics;
  /// The problems of a weighted mean, each as `n=512,type=half,weight=2`.
  std::vector<std::string> over;
  /// How often a sentinel config is timed again.
  Seconds sentinel_period{60};
  /// A replayed trial waits for this part of the time that it took.
  double pace = 0;
  /// As the user has named it.
  std::string target;
  kernels::NestOptions source;
  std::string database;
  std::vector<std::string> command;
};

}  // namespace warptune::tuner
