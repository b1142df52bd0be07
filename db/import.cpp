#include "db/import.hpp"

#include <algorithm>
#include <future>
#include <span>

#include "core/process.hpp"
#include "core/text.hpp"
#include "db/sql.hpp"

namespace warptune::db {
namespace {

/// Writes configs as `encode` would, from parts that are made once.
class ConfigWriter {
 public:
  explicit ConfigWriter(const std::vector<Parameter>& parameters) {
    std::map<std::string, size_t> by_name;
    for (size_t i = 0; i < parameters.size(); ++i) by_name[parameters[i].name] = i;
    for (const auto& [name, i] : by_name) {
      const std::string head = (members_.empty() ? "{" : ",") + Json(name).compact() + ":";
      members_.emplace_back(i, map_to_vector(parameters[i].values, [&](const Value& value) {
                              return head + encode(value);
                            }));
    }
  }

  std::string operator()(const Point& point) const {
    std::string text;
    for (const auto& [i, texts] : members_) text += texts[point[i]];
    return text + "}";
  }

 private:
  std::vector<std::pair<size_t, std::vector<std::string>>> members_;
};

/// The text of each trial's samples. Another thread writes those of the next trials meanwhile.
class SampleTexts {
 public:
  explicit SampleTexts(const std::vector<RecordedTrial>& trials) : rest_(trials) { start(); }

  std::string next() {
    if (taken_ == ready_.size()) {
      ready_ = coming_.get();
      taken_ = 0;
      start();
    }
    return std::move(ready_[taken_++]);
  }

 private:
  void start() {
    constexpr size_t batch = 256;
    const auto part = rest_.first(std::min(batch, rest_.size()));
    rest_ = rest_.subspan(part.size());
    coming_ = std::async(std::launch::async, [part] {
      return map_to_vector(part,
                           [](const RecordedTrial& trial) { return encode(trial.samples_ms); });
    });
  }

  std::span<const RecordedTrial> rest_;
  std::vector<std::string> ready_;
  size_t taken_ = 0;
  std::future<std::vector<std::string>> coming_;
};

RecordedStudy study_of(const Recording& recording) {
  if (recording.study) return *recording.study;
  const Space space(recording.space());
  return {recording.key(), space.definition(), space.default_config()};
}

int64_t import_one(Database& database, const Recording& recording,
                   const std::vector<std::string>& command) {
  Sql& sql = database.sql();
  const RecordedStudy study = study_of(recording);
  const Run run = database.begin_run(
      {.key = study.key,
       .default_config = study.default_config,
       .metrics = study.metrics,
       .properties = study.properties},
      study.space, study.recipe,
      {.command = command, .strategy = "import", .started = study.started}, false);
  const std::string moment = sql.moment();
  const std::string add_trial =
      "INSERT OR IGNORE INTO trials (study, run, finished, config, status, time_ms, compile_ms, "
      "resources, log, energy_j)"
      " VALUES (?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, nullif(?, 0))";
  const std::string add_samples =
      "INSERT INTO measurements (trial, run, purpose, samples_ms, kernel_ms) VALUES (?, ?, "
      "'search', ?, ?)";
  const ConfigWriter config_of(recording.parameters);
  SampleTexts sample_texts(recording.trials);
  int64_t added = 0;
  for (const RecordedTrial& trial : recording.trials) {
    const std::string samples = sample_texts.next();
    throw_if_interrupted();
    const RecordedExtras* extras = trial.extras.get();
    const bool ok = trial.status == Status::ok;
    const std::optional<int64_t> id =
        sql.insert(add_trial, run.study, run.id, trial.finished.empty() ? moment : trial.finished,
                   config_of(trial.point), name_of(trial.status), ok ? trial.time_ms : 0,
                   trial.compile_ms, extras != nullptr ? encode(extras->resources) : "[]",
                   extras != nullptr ? extras->log : "", trial.energy_j);
    if (!id) continue;
    ++added;
    if (ok && !trial.samples_ms.empty())
      sql.insert(add_samples, *id, run.id, samples,
                 extras != nullptr ? encode(extras->kernel_ms) : "{}");
    if (extras == nullptr || !ok) continue;
    for (const auto& [objective, s] : extras->standings) {
      if (!(s.time_ms > 0))
        throw InputError("line {}: a standing has no positive time", trial.line);
      sql.insert("INSERT OR IGNORE INTO standings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0))",
                 run.study, s.place, *id, run.id, s.time_ms, s.low_ms, s.high_ms, s.tied ? 1 : 0,
                 objective, s.energy_j);
    }
  }
  if (added == 0) sql.run("DELETE FROM runs WHERE id = ?", run.id);
  return added;
}

}  // namespace

int64_t import_recordings(Database& database, const std::vector<Recording>& recordings,
                          const std::vector<std::string>& command) {
  int64_t added = 0;
  database.sql().expect_bulk();
  database.sql().write([&] {
    for (const Recording& recording : recordings) added += import_one(database, recording, command);
  });
  return added;
}

Database open_results(const std::string& path) {
  if (!lower_case(path).ends_with(".json")) return {path, false};
  Database database("", true);
  import_recordings(database, read_recordings(path), {});
  return database;
}

}  // namespace warptune::db
