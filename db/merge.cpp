#include "db/merge.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/files.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "db/sql.hpp"

namespace warptune::db {
namespace {

namespace fs = std::filesystem;

/// Each `*_ids` table maps the other database's ids to ours.
std::vector<std::string> merge_statements() {
  return {
      fmt::format("INSERT INTO main.studies ({0}, space, default_config, checked_by, metrics, "
                  "properties, recipe)"
                  " SELECT {0}, space, default_config, checked_by, metrics, properties, recipe "
                  "FROM other.studies "
                  "WHERE true ON CONFLICT DO NOTHING",
                  key_columns),
      "CREATE TEMP TABLE study_ids (theirs INTEGER PRIMARY KEY, ours INTEGER)",
      fmt::format("INSERT INTO study_ids SELECT o.id, m.id FROM other.studies o JOIN main.studies "
                  "m USING ({})",
                  key_columns),
      R"(UPDATE main.studies AS m SET space = o.space, default_config = o.default_config, properties = o.properties, recipe = o.recipe,
           metrics = json_patch(m.metrics, o.metrics)
         FROM study_ids JOIN other.studies o ON o.id = theirs WHERE m.id = ours
           AND (SELECT max(started) FROM other.runs WHERE study = theirs) > (SELECT max(started) FROM main.runs WHERE study = ours))",
      R"(UPDATE main.studies AS m SET metrics = json_patch(o.metrics, m.metrics)
         FROM study_ids JOIN other.studies o ON o.id = theirs WHERE m.id = ours)",

      R"(CREATE TEMP VIEW their_runs AS SELECT o.id AS theirs, ours AS study, started, host, driver, version, command, strategy, seed
         FROM other.runs o JOIN study_ids ON study_ids.theirs = o.study)",
      R"(INSERT INTO main.runs (study, started, host, driver, version, command, strategy, seed)
         SELECT DISTINCT study, started, host, driver, version, command, strategy, seed FROM their_runs o
         WHERE NOT EXISTS (SELECT 1 FROM main.runs m WHERE (m.study, m.started, m.host, m.command) = (o.study, o.started, o.host, o.command))
         ORDER BY started)",
      "CREATE TEMP TABLE run_ids (theirs INTEGER PRIMARY KEY, ours INTEGER)",
      R"(INSERT INTO run_ids SELECT theirs, min(m.id) FROM their_runs JOIN main.runs m USING (study, started, host, command)
         GROUP BY theirs)",

      R"(INSERT INTO main.trials AS m (study, run, finished, config, status, time_ms, compile_ms, resources, log, energy_j)
         SELECT s.ours, r.ours, finished, config, status, time_ms, compile_ms, resources, log, energy_j
         FROM other.trials o CROSS JOIN study_ids s ON s.theirs = o.study CROSS JOIN run_ids r ON r.theirs = o.run ORDER BY o.id
         ON CONFLICT DO UPDATE SET (run, finished, status, time_ms, compile_ms, resources, log, energy_j) =
           (excluded.run, excluded.finished, excluded.status, excluded.time_ms, excluded.compile_ms, excluded.resources, excluded.log, excluded.energy_j)
         WHERE (excluded.status = 'wrong', excluded.finished, excluded.status, coalesce(excluded.time_ms, 0), excluded.log) >
               (m.status = 'wrong', m.finished, m.status, coalesce(m.time_ms, 0), m.log))",
      "CREATE TEMP TABLE trial_ids (theirs INTEGER PRIMARY KEY, ours INTEGER)",
      R"(INSERT INTO trial_ids SELECT o.id, m.id FROM other.trials o CROSS JOIN study_ids s ON s.theirs = o.study
         CROSS JOIN main.trials m ON m.study = s.ours AND m.config = o.config)",

      R"(INSERT INTO main.measurements (trial, run, purpose, samples_ms, kernel_ms, energy_j, conditions)
         SELECT t.ours, r.ours, purpose, samples_ms, kernel_ms, energy_j, conditions
         FROM other.measurements o CROSS JOIN trial_ids t ON t.theirs = o.trial CROSS JOIN run_ids r ON r.theirs = o.run
         WHERE NOT EXISTS (SELECT 1 FROM main.measurements m WHERE (m.trial, m.run, m.purpose, m.samples_ms) = (t.ours, r.ours, o.purpose, o.samples_ms))
         ORDER BY o.id)",
      R"(INSERT OR IGNORE INTO main.standings SELECT s.ours, place, t.ours, r.ours, time_ms, low_ms, high_ms, tied, objective, energy_j
         FROM other.standings o JOIN study_ids s ON s.theirs = o.study JOIN trial_ids t ON t.theirs = o.trial JOIN run_ids r ON r.theirs = o.run)",
      R"(INSERT INTO main.attempts AS m SELECT ours, config, host, boot, reboots FROM other.attempts JOIN study_ids ON theirs = study WHERE true
         ON CONFLICT DO UPDATE SET (host, boot, reboots) = (excluded.host, excluded.boot, excluded.reboots)
         WHERE (excluded.reboots, excluded.host, excluded.boot) > (m.reboots, m.host, m.boot))",
      R"(DELETE FROM main.attempts AS a WHERE EXISTS (SELECT 1 FROM main.trials t WHERE (t.study, t.config) = (a.study, a.config)))",

      R"(INSERT INTO main.campaigns AS m SELECT NULL, name, shard, shards, host, started, seen, deadline, ending FROM other.campaigns WHERE true
         ON CONFLICT DO UPDATE SET (seen, ending) = (excluded.seen, excluded.ending)
         WHERE (excluded.seen, excluded.ending IS NOT NULL) > (m.seen, m.ending IS NOT NULL))",
      R"(INSERT OR REPLACE INTO main.jobs SELECT m.id, number, title, device, state, note, ours, objective, before_config, before_ms
         FROM other.jobs j JOIN other.campaigns o ON o.id = j.campaign JOIN main.campaigns m USING (name, shard, shards, host, started, seen)
         LEFT JOIN study_ids ON theirs = j.study)",
      R"(INSERT INTO main.profiles AS m SELECT ours, config, stored, time_ms, counters FROM other.profiles JOIN study_ids ON theirs = study WHERE true
         ON CONFLICT DO UPDATE SET (stored, time_ms, counters) = (excluded.stored, excluded.time_ms, excluded.counters)
         WHERE (excluded.stored, excluded.counters) > (m.stored, m.counters))",
      R"(INSERT INTO main.labels SELECT * FROM other.labels WHERE true ORDER BY rowid
         ON CONFLICT DO UPDATE SET started = min(started, excluded.started))",
      "INSERT OR IGNORE INTO main.benchmarks SELECT * FROM other.benchmarks ORDER BY rowid",
      "INSERT OR IGNORE INTO main.accepted SELECT * FROM other.accepted",
      "DROP VIEW their_runs",
      "DROP TABLE study_ids",
      "DROP TABLE run_ids",
      "DROP TABLE trial_ids"};
}

}  // namespace

int64_t merge(Database& database, const std::string& path) {
  // A private copy is at the present format, and stands still.
  const TemporaryFolder folder;
  Database(path, false).sql().copy_to(folder / "other.db");
  Sql& sql = database.sql();
  sql.expect_bulk();
  sql.run("ATTACH ? AS other", folder / "other.db");
  int64_t added = 0;
  const auto last_trial = [&] {
    return sql.run("SELECT coalesce(max(id), 0) FROM main.trials").value();
  };
  const auto detach = [&] { sql.run("DETACH other"); };
  try {
    sql.write([&] {
      added = -last_trial();
      for (const std::string& statement : merge_statements()) {
        throw_if_interrupted();
        sql.run(statement);
      }
      added += last_trial();
    });
  } catch (const std::exception&) {
    detach();
    throw;
  }
  detach();
  return added;
}

void publish(const Database& database, const std::string& path) {
  // SQLite writes only on this host's own disk; the copy is plain bytes.
  const TemporaryFolder folder;
  database.sql().copy_to(folder / "snapshot.db");
  const std::string draft = fmt::format("{}.{}.{}.tmp", path, host_name(), getpid());
  std::error_code error;
  fs::create_directories(fs::absolute(path).parent_path(), error);
  if (fs::copy_file(folder / "snapshot.db", draft, fs::copy_options::overwrite_existing, error)) {
    if (fsync(Descriptor(open(draft.c_str(), O_RDONLY | O_CLOEXEC)).get()) != 0)
      error.assign(errno, std::generic_category());
  }
  if (!error) fs::rename(draft, path, error);
  if (!error) return;
  const std::string cause = error.message();
  fs::remove(draft, error);
  throw EnvironmentError("cannot write {}: {}", path, cause);
}

}  // namespace warptune::db
