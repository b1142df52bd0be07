#include "db/database.hpp"

#include <unistd.h>

#include "core/serialize.hpp"
#include "db/connection.hpp"

namespace warptune::db {
namespace {

constexpr std::string_view now = "strftime('%Y-%m-%dT%H:%M:%fZ')";
constexpr std::string_view key_columns =
    "workload, kind, source_hash, generator_version, sizes, cases, device, multiprocessors, "
    "memory_bytes, backend, compiler, target, timer, cache";
constexpr std::string_view trial_columns =
    "trials.id, config, status, trials.time_ms, resources, finished";

/// Reads the columns of a result from left to right.
class Row {
 public:
  explicit Row(const SQLite::Statement& statement) : statement_(statement) {}
  int64_t integer() { return next().getInt64(); }
  double real() { return next().getDouble(); }
  std::string text() { return next().getString(); }
  template <typename T>
  T json() {
    return decode<T>(text());
  }
  template <typename Enum>
  Enum named() {
    return from_json<Enum>(text());
  }

 private:
  SQLite::Column next() { return statement_.getColumn(column_++); }
  const SQLite::Statement& statement_;
  int column_ = 0;
};

auto key_values(const Key& key) {
  const auto& [name, kind, hash, version] = key.workload;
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
          row.text()};
}

std::string host_name() {
  std::array<char, 256> name = {};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace

/// Runs statements, each prepared once, with errors that name the file.
class Database::Connection {
 public:
  Connection(const std::string& path, bool writable)
      : path_(path), sqlite_(connect(path, writable)) {}

  template <typename... Values>
  void each(const std::string& sql, const std::function<void(Row&)>& visit,
            const Values&... values) {
    try {
      SQLite::Statement& statement = prepared_.try_emplace(sql, *sqlite_, sql).first->second;
      // A statement that is left unfinished would hold its lock.
      const std::shared_ptr<SQLite::Statement> finish(&statement, [](auto* s) { s->tryReset(); });
      int position = 0;
      (statement.bind(++position, values), ...);
      while (statement.executeStep()) {
        Row row(statement);
        visit(row);
      }
    } catch (const SQLite::Exception& error) {
      explain(error, path_);
    }
  }

  template <typename Read, typename... Values>
  auto all(const std::string& sql, Read read, const Values&... values) {
    std::vector<decltype(read(std::declval<Row&>()))> results;
    each(sql, [&](Row& row) { results.push_back(read(row)); }, values...);
    return results;
  }

  /// The integer that the statement returns, if it does.
  template <typename... Values>
  std::optional<int64_t> run(const std::string& sql, const Values&... values) {
    std::optional<int64_t> result;
    each(sql, [&](Row& row) { result = row.integer(); }, values...);
    return result;
  }

  void write(const std::function<void()>& changes) {
    try {
      SQLite::Transaction transaction = begin_writing(*sqlite_);
      changes();
      transaction.commit();
    } catch (const SQLite::Exception& error) {
      explain(error, path_);
    }
  }

  void add_measurement(int64_t trial, const Run& by, Purpose purpose, const Measurement& taken) {
    run("INSERT INTO measurements (trial, run, purpose, samples_ms, kernel_ms)"
        " VALUES (?, ?, ?, ?, ?)",
        trial, by.id, name_of(purpose), encode(taken.samples_ms), encode(taken.kernel_ms));
  }

 private:
  std::string path_;
  std::unique_ptr<SQLite::Database> sqlite_;
  std::map<std::string, SQLite::Statement> prepared_;
};

Database::Database(const std::string& path, bool writable)
    : connection_(std::make_unique<Connection>(path, writable)) {}
Database::Database(Database&&) noexcept = default;
Database::~Database() = default;

Run Database::begin_run(const Key& key, const Space& space, const Provenance& provenance) {
  Run run;
  connection_->write([&] {
    const std::string insert = fmt::format(
        "INSERT INTO studies ({}, space, default_config)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET space = excluded.space RETURNING id",
        key_columns);
    run.study = std::apply(
        [&](const auto&... values) {
          return connection_
              ->run(insert, values..., encode(space.definition()), encode(space.default_config()))
              .value();
        },
        key_values(key));
    run.id =
        connection_
            ->run(fmt::format("INSERT INTO runs (study, started, host, driver, version, command,"
                              " strategy, seed) VALUES (?, {}, ?, ?, ?, ?, ?, ?) RETURNING id",
                              now),
                  run.study, host_name(), provenance.driver, std::string(WARPTUNE_VERSION),
                  encode(provenance.command), provenance.strategy, provenance.seed)
            .value();
  });
  return run;
}

void Database::add_trial(const Run& run, const Trial& trial) {
  const bool ok = trial.status == Status::ok;
  connection_->write([&] {
    const std::optional<int64_t> id = connection_->run(
        fmt::format(
            "INSERT INTO trials (study, run, finished, config, status, time_ms, compile_ms,"
            " resources, log) VALUES (?1, ?2, {}, ?3, ?4, iif(?4 = 'ok', ?5, NULL), ?6, ?7, ?8)"
            " ON CONFLICT DO NOTHING RETURNING id",
            now),
        run.study, run.id, encode(trial.config), name_of(trial.status), trial.time_ms,
        trial.compile_ms, encode(trial.resources), trial.log);
    if (id && ok) connection_->add_measurement(*id, run, Purpose::search, trial.measurement);
  });
}

void Database::fail_trial(int64_t trial, Status status, const std::string& log) {
  connection_->write([&] {
    connection_->run("UPDATE trials SET status = ?, time_ms = NULL, log = ? WHERE id = ?",
                     name_of(status), log, trial);
    connection_->run("DELETE FROM standings WHERE trial = ?", trial);
  });
}

void Database::store_final(const Run& run, const std::vector<Standing>& standings,
                           const std::vector<std::vector<Measurement>>& measurements) {
  connection_->write([&] {
    connection_->run("DELETE FROM standings WHERE study = ?", run.study);
    for (size_t i = 0; i < standings.size(); ++i) {
      const Standing& standing = standings[i];
      connection_->run("INSERT INTO standings VALUES (?, ?, ?, ?, ?, ?, ?, ?)", run.study,
                       static_cast<int64_t>(i + 1), standing.trial.id, run.id, standing.time_ms,
                       standing.low_ms, standing.high_ms, standing.tied ? 1 : 0);
      for (const Measurement& round : measurements.at(i)) {
        connection_->add_measurement(standing.trial.id, run, Purpose::finalist, round);
      }
    }
  });
}

std::vector<Study> Database::studies(const std::string& workload) const {
  return connection_->all(
      fmt::format("SELECT id, {}, default_config, (SELECT max(id) FROM runs WHERE study = s.id),"
                  " EXISTS (SELECT 1 FROM trials WHERE study = s.id AND status = 'ok')"
                  " FROM studies s WHERE {} ORDER BY id",
                  key_columns, workload.empty() ? "? = ''" : "workload = ?"),
      [](Row& row) {
        return Study{row.integer(), read_key(row), row.json<Config>(), row.integer(),
                     row.integer() != 0};
      },
      workload);
}

SpaceDefinition Database::space(int64_t study) const {
  const auto read = [](Row& row) { return row.json<SpaceDefinition>(); };
  return connection_->all("SELECT space FROM studies WHERE id = ?", read, study).at(0);
}

void Database::for_each_trial(int64_t study,
                              const std::function<void(const StoredTrial&)>& visit) const {
  connection_->each(
      fmt::format("SELECT {} FROM trials WHERE id IN (SELECT id FROM trials WHERE study = ?)"
                  " ORDER BY id",
                  trial_columns),
      [&](Row& row) { visit(read_trial(row)); }, study);
}

std::map<std::string, int64_t> Database::count_statuses(int64_t study) const {
  const auto counts = connection_->all(
      "SELECT status, count(*) FROM trials WHERE study = ? GROUP BY status",
      [](Row& row) { return std::pair{row.text(), row.integer()}; }, study);
  return {counts.begin(), counts.end()};
}

std::optional<StoredTrial> Database::find_trial(int64_t study, const Config& config) const {
  const auto found = connection_->all(
      fmt::format("SELECT {} FROM trials WHERE study = ? AND config = ?", trial_columns),
      read_trial, study, encode(config));
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::vector<StoredTrial> Database::fastest(int64_t study, size_t count) const {
  return connection_->all(
      fmt::format(
          "SELECT {} FROM trials WHERE study = ? AND status = 'ok' ORDER BY time_ms LIMIT ?",
          trial_columns),
      read_trial, study, static_cast<int64_t>(count));
}

std::vector<Standing> Database::standings(int64_t study) const {
  return connection_->all(
      fmt::format(
          "SELECT {}, s.time_ms, low_ms, high_ms, tied FROM standings s"
          " JOIN trials ON trials.id = trial WHERE s.study = ? AND status = 'ok' ORDER BY place",
          trial_columns),
      [](Row& row) {
        return Standing{read_trial(row), row.real(), row.real(), row.real(), row.integer() != 0};
      },
      study);
}

}  // namespace warptune::db
