#include "db/t4_export.hpp"

#include <ostream>

#include "core/text.hpp"
#include "db/lookup.hpp"
#include "db/recording.hpp"
#include "db/sql.hpp"

namespace warptune::db {
namespace {

const char* invalidity(Status status) {
  switch (status) {
    case Status::ok: return "correct";
    case Status::wrong: return "correctness";
    case Status::compile_error: return "compile";
    case Status::timeout: return "timeout";
    default: return "runtime";
  }
}

/// The objectives that it has standings for.
std::vector<Objective> objectives_of(const Study& study) {
  std::vector<std::string> names = keys_of(study.metrics);
  append(names, {"time", "energy"});
  std::vector<Objective> objectives;
  for (const std::string& name : names) {
    try {
      objectives.emplace_back(name, study.metrics, study.default_config);
    } catch (const InputError&) {
      continue;
    }
  }
  return objectives;
}

Json result_json(const Database& database, const StoredTrial& trial, bool brief,
                 RecordedExtras extras) {
  Json times = Json::Object{};
  if (!brief) {
    database.sql().each(
        "SELECT compile_ms, log, (SELECT samples_ms FROM measurements WHERE trial = t.id AND "
        "purpose IN ('search', 'repeat') ORDER BY id DESC)"
        " FROM trials t WHERE id = ?",
        [&](Row& row) {
          times.add("compilation_time", row.real());
          extras.log = row.text();
          if (const std::string samples = row.text(); !samples.empty())
            times.add("runtimes", Json::parse(samples));
        },
        trial.id);
  }
  Json::Array measurements;
  const auto add = [&](const char* name, double value, const char* unit) {
    if (value > 0)
      measurements.emplace_back(Json::Object{{"name", name}, {"value", value}, {"unit", unit}});
  };
  add("time", trial.time_ms, "ms");
  add("energy", trial.energy_j, "J");
  return Json::Object{{"timestamp", trial.finished},
                      {"configuration", to_json(trial.config)},
                      {"times", times},
                      {"invalidity", invalidity(trial.status)},
                      {"correctness", trial.status == Status::ok ? 1 : 0},
                      {"objectives", Json::Array{"time"}},
                      {"measurements", measurements},
                      {"warptune", to_json(extras)}};
}

}  // namespace

int64_t export_t4(const Database& database, const std::vector<Study>& studies, bool winners,
                  std::ostream& out) {
  const auto headers = map_to_vector(studies, [&](const Study& study) {
    Recipe recipe = database.recipe(study.id);
    // Paths of this machine are of no use on another.
    recipe.files.clear();
    return encode(RecordedStudy{study.key, database.space(study.id), study.default_config,
                                study.metrics, study.properties, recipe,
                                database.last_run(study.id).started});
  });
  out << R"({"schema_version": "1.0.0", "metadata": {"timeunit": "milliseconds", "warptune": [)"
      << '\n'
      << join(headers, ",\n") << "\n]}, \"results\": [";
  int64_t count = 0;
  for (size_t index = 0; index < studies.size(); ++index) {
    const Study& study = studies[index];
    std::map<int64_t, StoredTrial> kept;
    std::map<int64_t, std::map<std::string, RecordedStanding>> standings;
    for (const Objective& objective : objectives_of(study)) {
      const std::vector<Standing> order = database.standings(study.id, objective);
      for (int64_t place = 0; const Standing& s : order) {
        if (++place > 1 && winners && s.trial.config != study.default_config) continue;
        standings[s.trial.id][objective.key()] = {place,     s.time_ms, s.low_ms,
                                                  s.high_ms, s.tied,    s.energy_j};
        kept[s.trial.id] = s.trial;
      }
      for (const StoredTrial& leader :
           database.leaders(study.id, order.empty() && objective.is_time() ? 1 : 0, Objective()))
        kept[leader.id] = leader;
    }
    const auto write = [&](const StoredTrial& trial) {
      const auto own = standings.find(trial.id);
      out << (count++ == 0 ? "\n" : ",\n")
          << result_json(
                 database, trial, winners,
                 {static_cast<int64_t>(index), trial.status, "", trial.resources, trial.kernel_ms,
                  own == standings.end() ? decltype(own->second){} : own->second})
                 .compact();
    };
    if (!winners) database.for_each_trial(study.id, write);
    for (const auto& [id, trial] : winners ? kept : decltype(kept){}) write(trial);
  }
  out << "\n]}\n";
  return count;
}

}  // namespace warptune::db
