#include "tuner/run/precedents.hpp"

#include <algorithm>

#include "db/lookup.hpp"

namespace warptune::tuner {
namespace {

constexpr size_t most_precedents = 6;
constexpr size_t most_considered = 24;
constexpr size_t least_trials = 3;
/// Of a larger study, the best and then the first.
constexpr size_t most_leaders = 200;
constexpr size_t most_others = 2000;

/// The position of `value`, or of a number within a factor of two of it.
std::optional<size_t> nearest_position(const Parameter& parameter, const Value& value) {
  const auto gap = [&](const Value& other) {
    if (other == value) return 0.0;
    const bool numbers =
        !std::holds_alternative<std::string>(value) && !std::holds_alternative<std::string>(other);
    return numbers && real_of(value) * real_of(other) > 0
               ? std::abs(std::log2(real_of(value) / real_of(other)))
               : HUGE_VAL;
  };
  const auto nearest = std::ranges::min_element(parameter.values, {}, gap);
  return gap(*nearest) < 1 ? std::optional<size_t>(nearest - parameter.values.begin())
                           : std::nullopt;
}

/// Parameters that `config` lacks keep their defaults, if it has at least half of them.
std::optional<Point> point_like(const Config& config, const Space& space, Point point) {
  const std::vector<Parameter>& parameters = space.definition().parameters;
  size_t shared = 0;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const auto found = config.find(parameters[i].name);
    if (found == config.end()) continue;
    ++shared;
    const std::optional<size_t> position =
        parameters[i].values.size() == 1 ? 0 : nearest_position(parameters[i], found->second);
    if (!position) return std::nullopt;
    point[i] = *position;
  }
  return 2 * shared >= parameters.size() ? std::optional(point) : std::nullopt;
}

double unlikeness(const Key& a, const Key& b) {
  constexpr double other_case = 3;
  constexpr double most_for_size = 5;
  const auto kind = [](Cases cases) { return cases.erase(data_case), cases; };
  return std::min(most_for_size, db::distance(a.problem.sizes, b.problem.sizes) / 2) +
         (kind(a.problem.cases) == kind(b.problem.cases) ? 0 : other_case) +
         (a.platform.model == b.platform.model ? 0 : 1) +
         (a.platform.backend == b.platform.backend ? 0 : 2) + (a.workload == b.workload ? 0 : 0.5);
}

}  // namespace

Observation observe(Point point, const db::StoredTrial& trial, const Objective& objective) {
  if (trial.status != Status::ok) return {std::move(point)};
  return {std::move(point), false, objective.cost(trial.config, trial.time_ms, trial.energy_j),
          trial.energy_j, trial.kernel_ms};
}

std::optional<db::Study> predecessor_of(const db::Database& database, const db::Study& study) {
  std::vector<db::Study> others = database.studies(study.key.workload.name);
  std::erase_if(others, [&](const db::Study& other) {
    return other.id == study.id || !other.has_result || other.key.problem != study.key.problem ||
           other.key.platform.model != study.key.platform.model;
  });
  return others.empty() ? std::nullopt
                        : std::optional(std::ranges::max(others, {}, &db::Study::recency));
}

std::vector<Precedent> find_precedents(const db::Database& database, const db::Study& study,
                                       const Space& space, const Objective& objective) {
  std::vector<db::Study> others = database.studies(study.key.workload.name);
  std::erase_if(others,
                [&](const db::Study& other) { return other.id == study.id || !other.has_result; });
  std::ranges::sort(others, {}, [&](const db::Study& other) {
    return std::pair(unlikeness(other.key, study.key), -other.id);
  });
  others.resize(std::min(others.size(), most_considered));
  const Point usual = space.point_of(space.default_config()).value();
  const Objective time;
  std::vector<Precedent> precedents;
  for (const db::Study& other : others) {
    const Objective& by =
        objective.needs_energy() && !other.key.platform.timer.ends_with(energy_suffix) ? time
                                                                                       : objective;
    History seen;
    const auto add = [&](const db::StoredTrial& trial) {
      const std::optional<Point> point = point_like(trial.config, space, usual);
      if (point && !seen.contains(*point)) seen.add(observe(*point, trial, by));
    };
    std::ranges::for_each(database.leaders(other.id, most_leaders, by), add);
    if (seen.leaders(1).empty()) continue;
    database.for_each_trial(other.id, add, most_others);
    if (seen.size() >= least_trials) precedents.push_back(seen.all());
    if (precedents.size() == most_precedents) break;
  }
  return precedents;
}

}  // namespace warptune::tuner
