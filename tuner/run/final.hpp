#pragma once

#include "core/process.hpp"
#include "db/database.hpp"
#include "tuner/run/evaluator.hpp"

namespace warptune::tuner {

struct FinalRules {
  /// All finalists are timed on this lane. So many lanes from it on are free for their checks.
  size_t lane = 0;
  size_t lanes = 1;
  CacheState cache = CacheState::flushed;
  Objective objective;
};

/// Names a study's winner, by time and by the objective. The best trials, the last winner and the
/// default config are checked at a further size, and then measured in turn, so that drift hits all
/// alike. One that fails is stored as failed, and the next best takes its place. Does nothing if
/// the same trials have met before.
void hold_final(Evaluator& evaluator, const FinalRules& rules, db::Database& database,
                const db::Run& run, const Config& default_config);

/// About how long a final takes, given the time of one run and of one trial's other steps.
Seconds final_duration(double run_ms, double verify_ms);

}  // namespace warptune::tuner
