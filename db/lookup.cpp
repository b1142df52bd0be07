#include "db/lookup.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::db {
namespace {

using Studies = std::vector<Study>;

template <typename Predicate>
Studies where(Studies studies, Predicate keep) {
  std::erase_if(studies, std::not_fn(keep));
  return studies;
}

template <typename Describe>
std::vector<std::string> distinct(const Studies& studies, Describe describe) {
  std::set<std::string> texts;
  for (const Study& study : studies) texts.insert(describe(study));
  return {texts.begin(), texts.end()};
}

std::vector<std::string> models(const Studies& studies) {
  return distinct(studies, [](const Study& study) { return study.key.platform.model; });
}

const Study& latest(const Studies& studies) {
  return *std::ranges::max_element(studies, {}, &Study::recency);
}

template <typename Map>
bool includes(const Map& stored, const Map& asked) {
  return std::ranges::includes(stored, asked);
}

Studies on_model(const Studies& studies, const std::string& gpu) {
  const std::string wanted = simplified(gpu);
  Studies equal =
      where(studies, [&](const Study& s) { return simplified(s.key.platform.model) == wanted; });
  if (!equal.empty()) return equal;
  return where(studies, [&](const Study& s) {
    return simplified(s.key.platform.model).find(wanted) != std::string::npos;
  });
}

Studies of_workload(const Database& database, const std::string& workload) {
  Studies studies = database.studies(workload);
  if (!studies.empty()) return studies;
  const std::vector<std::string> names = database.workloads();
  if (names.empty()) throw NoMatch("the database has no results; run `warptune tune` first");
  const std::string nearest = suggestion(workload, names);
  throw NoMatch(fmt::format(
      "no results for '{}'{}", workload,
      nearest.empty() ? fmt::format("; the database has {:.2000}", join(names)) : nearest));
}

std::string difference(const WorkloadId& old, const WorkloadId& now) {
  if (old.kind != now.kind) return "another kind of workload has its name";
  if (old.check != now.check) return "it was checked in another way";
  return old.source_hash != now.source_hash ? "its source text or options differ"
                                            : "it is from another version of the generator";
}

Studies of_current_source(const Studies& studies, const Query& query) {
  const WorkloadId source = query.source.value_or(latest(studies).key.workload);
  Studies current = where(studies, [&](const Study& s) { return s.key.workload == source; });
  if (current.empty()) {
    const Study& last = latest(studies);
    throw NoMatch(
        fmt::format("the results for '{}' are from other source text, options or generator; tune "
                    "it again. The latest of {} is {} on {}: {}",
                    query.workload, studies.size(), to_text(last.key.problem),
                    last.key.platform.model, difference(last.key.workload, source)));
  }
  std::erase_if(current, [](const Study& study) { return !study.has_result; });
  if (current.empty()) throw NoMatch(fmt::format("no variant of '{}' has passed", query.workload));
  return current;
}

Studies of_case(const Studies& studies, const Query& query) {
  for (const auto& [name, value] : query.problem.sizes) {
    if (std::ranges::any_of(studies, [&](const Study& s) {
          return s.key.problem.sizes.contains(name) || s.key.problem.cases.contains(mean_case);
        }))
      continue;
    throw InputError("--size: unknown size '{}'; '{}' is stored with {}", name, query.workload,
                     to_text(latest(studies).key.problem));
  }
  Studies fitting = where(
      studies, [&](const Study& s) { return includes(s.key.problem.cases, query.problem.cases); });
  if (!fitting.empty()) return fitting;
  throw NoMatch(fmt::format("no results for '{}' with {}", query.workload,
                            to_text(Problem{{}, query.problem.cases})));
}

/// Where no stored model has the name asked for, the one whose name is most like it.
Studies on_nearest_model(const Studies& studies, const std::string& gpu) {
  const std::string wanted = simplified(gpu);
  const auto likeness = [&](const Study& study) {
    const std::string model = simplified(study.key.platform.model);
    int shared = 0;
    for (size_t i = 0; i + 2 <= wanted.size(); ++i) {
      shared += model.find(wanted.substr(i, 2)) != std::string::npos ? 1 : 0;
    }
    return std::pair(shared, study.recency);
  };
  return on_model(studies, std::ranges::max_element(studies, {}, likeness)->key.platform.model);
}

Studies on_one_device(const Studies& studies, const Query& query, bool& exact) {
  Studies candidates = on_model(studies, query.gpu);
  exact = !candidates.empty();
  if (!exact) return on_nearest_model(studies, query.gpu);
  if (models(candidates).size() == 1) return candidates;
  for (const Platform& present : query.present_devices&& query.gpu.empty()
                                     ? query.present_devices()
                                     : std::vector<Platform>{}) {
    Studies here = where(candidates, [&](const Study& s) {
      return s.key.platform.model == present.model && s.key.platform.backend == present.backend;
    });
    if (!here.empty()) return here;
  }
  if (query.any_device) return on_model(candidates, latest(candidates).key.platform.model);
  throw InputError("'{}' has results on several devices; choose with --gpu among:\n  {}",
                   query.workload, join(models(candidates), "\n  "));
}

std::vector<StoredTrial> pareto_front(const Database& database, int64_t study) {
  std::map<std::pair<double, double>, StoredTrial> by_time;
  database.for_each_trial(study, [&](const StoredTrial& trial) {
    if (trial.status == Status::ok && trial.energy_j > 0)
      by_time.emplace(std::pair(trial.time_ms, trial.energy_j), trial);
  });
  std::vector<StoredTrial> front;
  for (const auto& [unused, trial] : by_time) {
    if (front.empty() || trial.energy_j < front.back().energy_j) front.push_back(trial);
  }
  return front;
}

Studies with_objective(const Studies& studies, const std::string& name) {
  std::string objection = "no energy has been measured; tune with --objective energy or pareto";
  Studies able = where(studies, [&](const Study& study) {
    try {
      return !Objective(name, study.metrics, study.default_config).needs_energy() ||
             study.key.platform.timer.ends_with(energy_suffix);
    } catch (const InputError& error) {
      objection = error.what();
      return false;
    }
  });
  if (able.empty()) throw NoMatch(objection);
  return able;
}

Studies fitting_studies(const Database& database, const Query& query) {
  return with_objective(
      of_case(of_current_source(of_workload(database, query.workload), query), query),
      query.objective);
}

/// Data files often differ with the size.
bool same_cases(const Study& a, const Study& b) {
  const auto kind = [](Cases cases) { return cases.erase(data_case), cases; };
  return kind(a.key.problem.cases) == kind(b.key.problem.cases);
}

/// Nothing if the study's winner is not valid at those sizes.
std::optional<Answer> answer_from(const Database& database, const Study& study,
                                  const std::string& objective, Sizes sizes) {
  const std::optional<Verdict> verdict = verdict_of(database, study, objective);
  if (!verdict) return std::nullopt;
  Answer answer{study, *verdict, includes(study.key.problem.sizes, sizes)};
  sizes.insert(study.key.problem.sizes.begin(), study.key.problem.sizes.end());
  answer.recipe = database.recipe(study.id);
  // A mean has no one size to work anything out for.
  if (study.key.problem.cases.contains(mean_case) &&
      !work_out(answer.recipe, verdict->winner.trial.config, sizes) && answer.exact_size)
    answer.recipe = {};
  const std::optional<Build> build = work_out(answer.recipe, verdict->winner.trial.config, sizes);
  if (!build) return std::nullopt;
  answer.sizes = std::move(sizes);
  answer.build = *build;
  return answer;
}

}  // namespace

double distance(const Sizes& stored, const Sizes& asked) {
  double sum = 0;
  for (const auto& [name, value] : asked) {
    const auto found = stored.find(name);
    if (found == stored.end()) return HUGE_VAL;
    const auto scale = [](int64_t size) { return std::asinh(static_cast<double>(size)); };
    sum += std::abs(scale(found->second) - scale(value));
  }
  return sum;
}

std::string Answer::match() const {
  if (exact_size) return exact_device ? "exact" : "nearest device";
  return exact_device ? "nearest size" : "nearest size and device";
}

std::optional<Verdict> verdict_of(const Database& database, const Study& study,
                                  const std::string& name) {
  const Objective objective(name, study.metrics, study.default_config);
  std::vector<Standing> standings = database.standings(study.id, objective);
  const bool confirmed = !standings.empty();
  if (!confirmed) {
    for (const StoredTrial& trial : database.leaders(study.id, 1, objective)) {
      standings.push_back(
          {trial, trial.time_ms, trial.time_ms, trial.time_ms, true, trial.energy_j});
    }
  }
  if (standings.empty()) return std::nullopt;
  Verdict verdict{.winner = standings[0], .confirmed = confirmed, .objective = name};
  if (objective.is_pareto()) verdict.front = pareto_front(database, study.id);
  const std::optional<StoredTrial> usual = database.find_trial(study.id, study.default_config);
  if (usual && usual->status == Status::ok) verdict.default_ms = usual->time_ms;
  for (const Standing& standing : standings) {
    if (standing.trial.config == study.default_config) verdict.default_ms = standing.time_ms;
    if (standing.tied && standing.trial.id != verdict.winner.trial.id)
      verdict.ties.push_back(standing);
  }
  return verdict;
}

std::string simplified(const std::string& model) {
  std::string result;
  for (const unsigned char c : model) {
    if (std::isalnum(c) != 0) result += static_cast<char>(std::tolower(c));
  }
  return result;
}

Answer find_best(const Database& database, const Query& query) {
  Studies left = fitting_studies(database, query);
  for (Query asked = query; !left.empty();) {
    bool exact_device = true;
    Studies studies = on_one_device(left, asked, exact_device);
    const auto rank = [&](const Study& study) {
      return std::pair(distance(study.key.problem.sizes, query.problem.sizes), -study.recency);
    };
    std::ranges::sort(studies, {}, rank);
    for (const Study& study : studies) {
      std::optional<Answer> answer =
          answer_from(database, study, query.objective, query.problem.sizes);
      if (!answer) continue;
      answer->exact_device = exact_device;
      std::set<std::string> seen = {to_text(study.key.problem)};
      for (const Study& other : studies) {
        if (includes(other.key.problem.sizes, query.problem.sizes) &&
            seen.insert(to_text(other.key.problem)).second)
          answer->alternatives.push_back(other.key.problem);
      }
      return *answer;
    }
    asked.gpu = query.gpu.empty() ? studies[0].key.platform.model : query.gpu;
    std::erase_if(left, [&](const Study& study) {
      return study.key.platform.model == studies[0].key.platform.model;
    });
  }
  throw NoMatch(fmt::format("no winner of '{}' is valid at {}; tune that size", query.workload,
                            to_text(query.problem)));
}

std::vector<Study> freshest(std::vector<Study> studies) {
  std::ranges::sort(studies, std::greater(), &Study::recency);
  std::set<std::string> seen;
  std::erase_if(studies, [&](const Study& s) {
    return !s.has_result || !seen.insert(join({s.key.workload.name, to_text(s.key.problem),
                                               s.key.platform.model, s.key.platform.backend}))
                                 .second;
  });
  std::ranges::sort(studies, {}, &Study::id);
  return studies;
}

std::vector<Answer> find_all_winners(const Database& database, const Query& query,
                                     const Answer& answer) {
  std::vector<Answer> all;
  for (const Study& study : freshest(fitting_studies(database, query))) {
    if (!same_cases(study, answer.study)) continue;
    if (std::optional<Answer> found = answer_from(database, study, query.objective, {}))
      all.push_back(std::move(*found));
  }
  return all;
}

std::vector<Study> current_studies(const Database& database, const Query& query) {
  const Studies studies =
      where(on_model(fitting_studies(database, query), query.gpu),
            [&](const Study& s) { return includes(s.key.problem.sizes, query.problem.sizes); });
  if (studies.empty()) throw NoMatch("no stored result has that size, case and device");
  return freshest(
      where(studies, [&](const Study& study) { return same_cases(study, latest(studies)); }));
}

std::string why_stale(const Database& database, const Study& study) {
  const Studies later = where(database.studies(study.key.workload.name), [&](const Study& s) {
    return s.id == study.id || (s.has_result && s.key.problem == study.key.problem &&
                                s.key.platform.model == study.key.platform.model &&
                                s.key.workload.kind == study.key.workload.kind);
  });
  const WorkloadId& now = latest(later).key.workload;
  return now == study.key.workload ? "" : difference(study.key.workload, now);
}

std::vector<Study> find_studies(const Database& database, const Query& query) {
  Studies studies =
      where(on_model(of_workload(database, query.workload), query.gpu), [&](const Study& s) {
        return includes(s.key.problem.sizes, query.problem.sizes) &&
               includes(s.key.problem.cases, query.problem.cases);
      });
  if (studies.empty()) throw NoMatch("no stored result has that size, case and device");
  return studies;
}

}  // namespace warptune::db
