#include "db/database.hpp"

#include <algorithm>

#include "core/process.hpp"
#include "core/text.hpp"
#include "db/sql.hpp"

namespace warptune::db {
namespace {

constexpr std::string_view trial_columns =
    "trials.id, config, status, trials.time_ms, resources, finished, trials.energy_j,"
    " coalesce((SELECT kernel_ms FROM measurements WHERE trial = trials.id ORDER BY id LIMIT 1), "
    "'{}')";

auto key_values(const Key& key) {
  const auto& [name, kind, hash, version, check] = key.workload;
  return std::tuple_cat(
      std::tuple(name, kind, hash, version, encode(key.problem.sizes), encode(key.problem.cases)),
      key.platform.tied_fields(), std::tuple(name_of(key.cache)));
}

Key read_key(Row& row) {
  return {
      {row.text(), row.text(), row.text(), row.integer()},
      {row.json<Sizes>(), row.json<Cases>()},
      {row.text(), row.integer(), row.integer(), row.text(), row.text(), row.text(), row.text()},
      row.named<CacheState>()};
}

StoredTrial read_trial(Row& row) {
  return {row.integer(),
          row.json<Config>(),
          row.named<Status>(),
          row.real(),
          row.json<std::vector<Resources>>(),
          row.text(),
          row.real(),
          row.json<std::map<std::string, double>>()};
}

void add_measurement(Sql& sql, int64_t trial, const Run& by, Purpose purpose,
                     const Measurement& taken) {
  sql.run(
      "INSERT INTO measurements (trial, run, purpose, samples_ms, kernel_ms, energy_j, conditions)"
      " VALUES (?, ?, ?, ?, ?, nullif(?, 0), nullif(?, 'null'))",
      trial, by.id, name_of(purpose), encode(taken.samples_ms), encode(taken.kernel_ms),
      taken.energy_j, encode(taken.conditions));
}

}  // namespace

Database::Database(const std::string& path, bool writable)
    : sql_(std::make_unique<Sql>(path, writable)) {}
Database::Database(Database&&) noexcept = default;
Database::~Database() = default;

Run Database::begin_run(const Study& study, const SpaceDefinition& space, const Recipe& recipe,
                        const RunRecord& record, bool refresh) {
  const std::string insert = fmt::format(
      "INSERT INTO studies ({}, space, default_config, checked_by, metrics, properties, recipe)"
      " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE "
      "SET {} RETURNING id",
      key_columns,
      refresh ? "space = excluded.space, default_config = excluded.default_config, recipe = "
                "excluded.recipe,"
                " properties = excluded.properties, metrics = json_patch(metrics, excluded.metrics)"
              : "space = space");
  Run run;
  sql_->write([&] {
    run.study = std::apply(
        [&](const auto&... values) {
          return sql_
              ->run(insert, values..., encode(space), encode(study.default_config),
                    name_of(study.key.workload.check), encode(study.metrics),
                    encode(study.properties), encode(recipe))
              .value();
        },
        key_values(study.key));
    run.id = sql_->insert(fmt::format("INSERT INTO runs (study, started, host, driver, version, "
                                      "command, strategy, seed)"
                                      " VALUES (?, coalesce(strftime('%Y-%m-%dT%H:%M:%fZ', ?), "
                                      "{}), ?, ?, ?, ?, ?, ?)",
                                      now),
                          run.study, record.started, host_name(), record.driver,
                          std::string(WARPTUNE_VERSION), encode(record.command), record.strategy,
                          record.seed)
                 .value();
  });
  return run;
}

void Database::add_trial(const Run& run, const Trial& trial) {
  const bool ok = trial.status == Status::ok;
  sql_->write([&] {
    const std::optional<int64_t> id = sql_->run(
        fmt::format(
            "INSERT INTO trials (study, run, finished, config, status, time_ms, compile_ms,"
            " resources, log, energy_j)"
            " VALUES (?1, ?2, {}, ?3, ?4, iif(?4 = 'ok', ?5, NULL), ?6, ?7, ?8, nullif(?9, 0))"
            " ON CONFLICT DO NOTHING RETURNING id",
            now),
        run.study, run.id, encode(trial.config), name_of(trial.status), trial.time_ms,
        trial.compile_ms, encode(trial.resources), trial.log, trial.measurement.energy_j);
    sql_->run("DELETE FROM attempts WHERE study = ? AND config = ?", run.study,
              encode(trial.config));
    if (id && ok) add_measurement(*sql_, *id, run, Purpose::search, trial.measurement);
  });
}

int64_t Database::add_attempt(const Run& run, const Config& config) {
  static const std::string boot(trim(read_file("/proc/sys/kernel/random/boot_id")));
  int64_t reboots = 0;
  sql_->write_durably([&] {
    reboots = sql_->run(
                      "INSERT INTO attempts VALUES (?, ?, ?, ?, 0) ON CONFLICT DO UPDATE SET host "
                      "= excluded.host, boot = excluded.boot,"
                      " reboots = reboots + (host = excluded.host AND boot <> excluded.boot) "
                      "RETURNING reboots",
                      run.study, encode(config), host_name(), boot)
                  .value();
  });
  return reboots;
}

void Database::drop_attempt(const Run& run, const Config& config) {
  sql_->write([&] {
    sql_->run("DELETE FROM attempts WHERE study = ? AND config = ? AND reboots = 0", run.study,
              encode(config));
  });
}

std::vector<Config> Database::attempts(int64_t study) const {
  return sql_->all(
      "SELECT config FROM attempts WHERE study = ?", [](Row& row) { return row.json<Config>(); },
      study);
}

void Database::add_reading(const Run& run, const Trial& trial, Purpose purpose) {
  sql_->write([&] {
    const std::optional<StoredTrial> stored = find_trial(run.study, trial.config);
    if (!stored || stored->status != Status::ok) return;
    if (trial.status != Status::ok) return fail_trial(stored->id, trial.status, trial.log);
    add_measurement(*sql_, stored->id, run, purpose, trial.measurement);
    if (purpose != Purpose::repeat) return;
    sql_->run(
        fmt::format(
            "UPDATE trials SET time_ms = ?, energy_j = nullif(?, 0), finished = {} WHERE id = ?",
            now),
        trial.time_ms, trial.measurement.energy_j, stored->id);
  });
}

void Database::fail_trial(int64_t trial, Status status, const std::string& log) {
  sql_->write([&] {
    sql_->run(
        fmt::format(
            "UPDATE trials SET status = ?, time_ms = NULL, log = ?, finished = {} WHERE id = ?",
            now),
        name_of(status), log, trial);
  });
}

void Database::store_final(const Run& run,
                           const std::map<int64_t, std::vector<Measurement>>& rounds,
                           const std::map<std::string, std::vector<Standing>>& standings) {
  sql_->write([&] {
    for (const auto& [objective, order] : standings) {
      sql_->run("DELETE FROM standings WHERE study = ? AND objective = ? AND run = ?", run.study,
                objective, run.id);
      for (int64_t place = 0; const Standing& standing : order) {
        sql_->run("INSERT INTO standings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0))",
                  run.study, ++place, standing.trial.id, run.id, standing.time_ms, standing.low_ms,
                  standing.high_ms, standing.tied ? 1 : 0, objective, standing.energy_j);
      }
    }
    for (const auto& [trial, measurements] : rounds) {
      for (const Measurement& round : measurements)
        add_measurement(*sql_, trial, run, Purpose::finalist, round);
    }
  });
}

std::vector<Study> Database::studies(const std::string& workload) const {
  return sql_->all(
      fmt::format("SELECT id, {}, default_config, "
                  " (SELECT (unixepoch(started) * 1000 + substr(started, 21, 3)) * 1024 + id % "
                  "1024 FROM runs WHERE study = s.id ORDER BY started DESC, id DESC),"
                  " EXISTS (SELECT 1 FROM trials WHERE study = s.id AND status = 'ok'),"
                  " metrics, properties, checked_by FROM studies s WHERE {} ORDER BY id",
                  key_columns, workload.empty() ? "? = ''" : "workload = ?"),
      [](Row& row) {
        Study study{row.integer(),      read_key(row),       row.json<Config>(),    row.integer(),
                    row.integer() != 0, row.json<Metrics>(), row.json<Properties>()};
        study.key.workload.check = row.named<Check>();
        return study;
      },
      workload);
}

SpaceDefinition Database::space(int64_t study) const {
  const auto read = [](Row& row) { return row.json<SpaceDefinition>(); };
  return sql_->all("SELECT space FROM studies WHERE id = ?", read, study).at(0);
}

Recipe Database::recipe(int64_t study) const {
  return sql_
      ->all(
          "SELECT recipe FROM studies WHERE id = ?", [](Row& row) { return row.json<Recipe>(); },
          study)
      .at(0);
}

std::vector<RunRecord> Database::runs(int64_t study, int64_t most) const {
  return sql_->all(
      "SELECT driver, command, strategy, seed, started, host, version FROM runs WHERE study = ? "
      "ORDER BY started DESC LIMIT ?",
      [](Row& row) {
        return RunRecord{row.text(), row.json<std::vector<std::string>>(),
                         row.text(), row.integer(),
                         row.text(), row.text(),
                         row.text()};
      },
      study, most);
}

std::vector<std::string> Database::workloads() const {
  return sql_->all("SELECT DISTINCT workload FROM studies ORDER BY 1",
                   [](Row& row) { return row.text(); });
}

void Database::for_each_trial(int64_t study, const std::function<void(const StoredTrial&)>& visit,
                              int64_t most) const {
  sql_->each(
      fmt::format("SELECT {} FROM trials WHERE id IN (SELECT id FROM trials WHERE study = ?)"
                  " ORDER BY id LIMIT ?",
                  trial_columns),
      [&](Row& row) { visit(read_trial(row)); }, study, most);
}

std::map<std::string, int64_t> Database::count_statuses(int64_t study) const {
  const auto counts = sql_->all(
      "SELECT status, count(*) FROM trials WHERE study = ? GROUP BY status",
      [](Row& row) { return std::pair{row.text(), row.integer()}; }, study);
  return {counts.begin(), counts.end()};
}

std::optional<StoredTrial> Database::find_trial(int64_t study, const Config& config) const {
  const auto found =
      sql_->all(fmt::format("SELECT {} FROM trials WHERE study = ? AND config = ?", trial_columns),
                read_trial, study, encode(config));
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::vector<Failures> Database::failures(int64_t study) const {
  std::vector<Failures> all;
  std::map<std::pair<Status, std::string>, size_t> positions;
  sql_->each(
      "SELECT status, log, config FROM trials WHERE study = ? AND status <> 'ok' ORDER BY id",
      [&](Row& row) {
        Failures one{.status = row.named<Status>(), .log = row.text()};
        one.cause = cause_in(one.log);
        const auto [entry, added] =
            positions.try_emplace({one.status, without_numbers(one.cause)}, all.size());
        if (added) all.emplace_back(std::move(one)).config = row.json<Config>();
        ++all[entry->second].count;
      },
      study);
  std::ranges::stable_sort(all, std::greater(), &Failures::count);
  return all;
}

std::vector<StoredTrial> Database::leaders(int64_t study, size_t count, const Objective& objective,
                                           bool twins) const {
  if (objective.is_time()) {
    return sql_->all(
        fmt::format(
            "SELECT {} FROM trials WHERE id IN (SELECT {} FROM trials "
            "WHERE study = ? AND status = 'ok' {} ORDER BY time_ms LIMIT ?) ORDER BY time_ms",
            trial_columns, twins ? "id" : "min(id)", twins ? "" : "GROUP BY time_ms"),
        read_trial, study, static_cast<int64_t>(count));
  }
  std::map<double, StoredTrial> best;
  for_each_trial(study, [&](const StoredTrial& trial) {
    const double cost = trial.status == Status::ok
                            ? objective.cost(trial.config, trial.time_ms, trial.energy_j)
                            : 0;
    if (cost > 0) best.emplace(cost, trial);
    if (best.size() > count) best.erase(std::prev(best.end()));
  });
  return map_to_vector(best, [](const auto& entry) { return entry.second; });
}

std::vector<Standing> Database::standings(int64_t study, const Objective& objective) const {
  const auto finals = sql_->all(
      "SELECT run FROM current_finals WHERE study = ? AND objective = ?",
      [](Row& row) { return row.integer(); }, study, objective.key());
  const auto cost = [&](const std::vector<Standing>& order) {
    return std::pair(objective.cost(order[0].trial.config, order[0].time_ms, order[0].energy_j),
                     order[0].trial.config);
  };
  const auto orders = map_to_vector(finals, [&](int64_t run) {
    return sql_->all(
        fmt::format(
            "SELECT {}, s.time_ms, low_ms, high_ms, tied, s.energy_j FROM standings s JOIN trials "
            "ON trials.id = trial"
            " WHERE s.study = ? AND objective = ? AND s.run = ? AND status = 'ok' ORDER BY place",
            trial_columns),
        [](Row& row) {
          return Standing{read_trial(row), row.real(),         row.real(),
                          row.real(),      row.integer() != 0, row.real()};
        },
        study, objective.key(), run);
  });
  return orders.empty() ? std::vector<Standing>{} : std::ranges::min(orders, {}, cost);
}

}  // namespace warptune::db
