#pragma once

#include "db/database.hpp"
#include "tuner/run/evaluator.hpp"

namespace warptune::tuner {

/// Names a study's winner. The fastest trials, the last winner and the default config are checked
/// at a further size, and then measured in turn, so that drift hits all alike. One that fails is
/// stored as failed, and the next fastest takes its place. Does nothing if the same trials have
/// met before.
void hold_final(kernels::Workload& workload, Evaluator& evaluator,
                const kernels::Instance& instance, CacheState cache, db::Database& database,
                const db::Run& run, const Config& default_config);

/// About how long a final takes, given the time of one run and of one trial's other steps.
Seconds final_duration(double run_ms, double verify_ms);

}  // namespace warptune::tuner
