#include "tuner/run/final.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "reports/statistics.hpp"
#include "tuner/run/lanes.hpp"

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
  std::vector<Measurement> rounds;
};

std::vector<db::StoredTrial> entrants(const db::Database& database, int64_t study,
                                      const std::vector<Objective>& objectives,
                                      const Config& default_config) {
  std::vector<db::StoredTrial> trials;
  const auto enter = [&](const db::StoredTrial& trial) {
    if (trial.status == Status::ok &&
        std::ranges::count(trials, trial.id, &db::StoredTrial::id) == 0)
      trials.push_back(trial);
  };
  for (const Objective& objective : objectives) {
    std::ranges::for_each(database.leaders(study, leaders, objective), enter);
    if (const auto standings = database.standings(study, objective); !standings.empty())
      enter(standings[0].trial);
  }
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
bool contest(std::vector<Finalist>& finalists, Evaluator& evaluator, const FinalRules& rules,
             bool further) {
  std::atomic<size_t> next = 0;
  run_lanes(further ? rules.lanes : 0, [&](size_t lane) {
    const size_t index = next++;
    if (index >= finalists.size()) return false;
    finalists[index].variant = {
        evaluator.verify_further(rules.lane + lane, finalists[index].stored.config)};
    return true;
  });
  // From here on all share one lane, and so one process and one set of buffers.
  for (Finalist& finalist : finalists) {
    if (finalist.variant.ok())
      finalist.variant = evaluator.verify(rules.lane, finalist.stored.config);
    if (!finalist.variant.ok()) return false;
  }
  const Sampling sampling{.cache = rules.cache,
                          .least_samples = 1,
                          .most_samples = 10,
                          .budget_ms = round_budget_ms,
                          .energy = rules.objective.needs_energy()};
  for (size_t round = 0; round < rounds; ++round) {
    for (size_t turn = 0; turn < finalists.size(); ++turn) {
      Finalist& finalist = finalists[(round + turn) % finalists.size()];
      evaluator.measure(rules.lane, finalist.variant, sampling);
      if (!finalist.variant.ok()) return false;
      finalist.rounds.push_back(finalist.variant.trial.measurement);
    }
  }
  return true;
}

std::vector<db::Standing> rank(std::vector<Finalist> finalists, const Objective& objective) {
  const auto costs = [](const Finalist& finalist, const Objective& by) {
    return map_to_vector(finalist.rounds, [&](const Measurement& round) {
      const double cost = by.cost(finalist.stored.config, median(round.samples_ms), round.energy_j);
      return cost > 0 ? cost : HUGE_VAL;
    });
  };
  std::ranges::stable_sort(finalists, {},
                           [&](const Finalist& f) { return median(costs(f, objective)); });
  return map_to_vector(finalists, [&](const Finalist& finalist) {
    const std::vector<double> times = costs(finalist, Objective());
    const reports::Interval interval = reports::median_interval(times);
    return db::Standing{
        finalist.stored,
        median(times),
        interval.low,
        interval.high,
        !reports::shown_slower(costs(finalist, objective), costs(finalists[0], objective),
                               least_effect),
        median(map_to_vector(finalist.rounds, std::mem_fn(&Measurement::energy_j)))};
  });
}

}  // namespace

void hold_final(Evaluator& evaluator, const FinalRules& rules, db::Database& database,
                const db::Run& run, const Config& default_config) {
  std::vector<Objective> objectives(1);
  if (!rules.objective.is_time()) objectives.push_back(rules.objective);
  if (rules.objective.is_pareto()) objectives.emplace_back("energy");
  std::vector<db::StoredTrial> trials = entrants(database, run.study, objectives, default_config);
  if (have_met(trials, database.standings(run.study, objectives.back()))) return;
  const bool further = evaluator.prepare_further();
  for (; !trials.empty(); trials = entrants(database, run.study, objectives, default_config)) {
    auto finalists =
        map_to_vector(trials, [](const db::StoredTrial& trial) { return Finalist{trial}; });
    if (contest(finalists, evaluator, rules, further)) {
      std::map<int64_t, std::vector<Measurement>> measured;
      std::map<std::string, std::vector<db::Standing>> standings;
      for (const Finalist& finalist : finalists) measured[finalist.stored.id] = finalist.rounds;
      for (const Objective& objective : objectives)
        standings[objective.key()] = rank(finalists, objective);
      return database.store_final(run, measured, standings);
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
