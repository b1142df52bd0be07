#include "tuner/run/final.hpp"

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "reports/statistics.hpp"

namespace warptune::tuner {
namespace {

constexpr size_t leaders = 4;
/// With nine, one stray round on each side leaves the interval of the median alone.
constexpr int rounds = 9;
constexpr double round_budget_ms = 20;
constexpr double least_effect = 0.002;

struct Finalist {
  db::StoredTrial stored;
  Variant variant;
  std::vector<Measurement> measurements;
  std::vector<double> times;
};

std::vector<db::StoredTrial> entrants(const db::Database& database, int64_t study,
                                      const Config& default_config) {
  std::vector<db::StoredTrial> trials = database.fastest(study, leaders);
  const auto enter = [&](const db::StoredTrial& trial) {
    if (trial.status == Status::ok &&
        std::ranges::count(trials, trial.id, &db::StoredTrial::id) == 0) {
      trials.push_back(trial);
    }
  };
  if (const auto standings = database.standings(study); !standings.empty())
    enter(standings[0].trial);
  if (const auto usual = database.find_trial(study, default_config)) enter(*usual);
  return trials;
}

bool have_met(const std::vector<db::StoredTrial>& trials,
              const std::vector<db::Standing>& standings) {
  return std::ranges::all_of(trials, [&](const db::StoredTrial& trial) {
    return std::ranges::any_of(standings, [&](const auto& s) { return s.trial.id == trial.id; });
  });
}

/// Returns false as soon as a finalist fails.
bool contest(std::vector<Finalist>& finalists, Evaluator& evaluator,
             const kernels::Instance& instance, const std::optional<kernels::Instance>& further,
             CacheState cache) {
  std::atomic<size_t> next = 0;
  run_lanes(further ? evaluator.device().lanes() : 0, [&](size_t lane) {
    const size_t index = next++;
    if (index >= finalists.size()) return false;
    Finalist& finalist = finalists[index];
    finalist.variant = evaluator.verify(lane, finalist.stored.config, *further);
    finalist.variant.trial.log.insert(0, "at " + to_text(further->problem) + ": ");
    return true;
  });
  // From here on all share one lane, and so one process and one set of buffers.
  for (Finalist& finalist : finalists) {
    if (finalist.variant.ok())
      finalist.variant = evaluator.verify(0, finalist.stored.config, instance);
    if (!finalist.variant.ok()) return false;
  }
  const Sampling sampling{cache, 1, 10, round_budget_ms};
  for (size_t round = 0; round < rounds; ++round) {
    for (size_t turn = 0; turn < finalists.size(); ++turn) {
      Finalist& finalist = finalists[(round + turn) % finalists.size()];
      evaluator.measure(0, finalist.variant, instance.dataset, sampling);
      if (!finalist.variant.ok()) return false;
      finalist.measurements.push_back(finalist.variant.trial.measurement);
      finalist.times.push_back(finalist.variant.trial.time_ms);
    }
  }
  return true;
}

void store(std::vector<Finalist> finalists, db::Database& database, const db::Run& run) {
  std::ranges::sort(finalists, {}, [](const Finalist& f) { return reports::median(f.times); });
  const auto standings = map_to_vector(finalists, [&](const Finalist& finalist) {
    const reports::Interval interval = reports::median_interval(finalist.times);
    return db::Standing{finalist.stored, reports::median(finalist.times), interval.low,
                        interval.high,
                        !reports::shown_slower(finalist.times, finalists[0].times, least_effect)};
  });
  database.store_final(run, standings,
                       map_to_vector(finalists, std::mem_fn(&Finalist::measurements)));
}

}  // namespace

void hold_final(kernels::Workload& workload, Evaluator& evaluator,
                const kernels::Instance& instance, CacheState cache, db::Database& database,
                const db::Run& run, const Config& default_config) {
  std::vector<db::StoredTrial> trials = entrants(database, run.study, default_config);
  if (have_met(trials, database.standings(run.study))) return;
  const std::optional<kernels::Instance> further = workload.further_instance(instance.problem);
  for (; !trials.empty(); trials = entrants(database, run.study, default_config)) {
    auto finalists =
        map_to_vector(trials, [](const db::StoredTrial& trial) { return Finalist{trial}; });
    if (contest(finalists, evaluator, instance, further, cache)) {
      store(std::move(finalists), database, run);
      return;
    }
    for (const Finalist& finalist : finalists) {
      const Trial& trial = finalist.variant.trial;
      if (!finalist.variant.ok()) database.fail_trial(finalist.stored.id, trial.status, trial.log);
    }
  }
}

Seconds final_duration(double run_ms, double verify_ms) {
  const double round_ms = std::max(2 * run_ms, 2 * round_budget_ms);
  return Seconds((leaders + 1) * (verify_ms + rounds * round_ms) / 1000);
}

}  // namespace warptune::tuner
