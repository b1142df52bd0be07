#pragma once

#include "core/error.hpp"
#include "core/objective.hpp"
#include "tuner/run/device_evaluator.hpp"
#include "tuner/run/options.hpp"

namespace warptune::tuner {

/// What one search works on, ready for its first trial.
struct Subject {
  Key key;
  /// As it is stored, and with the fixed parameters held.
  Space whole;
  Space space;
  Metrics metrics;
  Objective objective{"time"};
  std::string driver;
  Properties properties;
  Recipe recipe;
  std::unique_ptr<Evaluator> evaluator;
  /// Trials cost nothing, and failures say nothing of the set-up.
  bool replayed = false;
  /// A variant can take the host down, as on a GPU, so each is recorded on the disk first.
  bool risky = false;
  /// The host memory that its data takes.
  double bytes = 0;
};

/// Checks all that can be checked, and makes the inputs and the reference. `workload` and `device`
/// must outlive the result.
Subject subject_on_device(kernels::Workload& workload, const Problem& asked, Device& device,
                          const TuneOptions& options);

Subject subject_from_recording(const std::string& path, const Problem& asked,
                               const TuneOptions& options);

/// Parses the metrics with `parse`, and checks their names against the parameters.
Metrics metrics_of(const kernels::Named& texts, const Space& space,
                   const std::function<Expr(const std::string&)>& parse);

}  // namespace warptune::tuner
