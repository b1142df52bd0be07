#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "core/serialize.hpp"
#include "db/connection.hpp"

namespace warptune::db {

/// SQL for the present moment, in UTC.
constexpr std::string_view now = "strftime('%Y-%m-%dT%H:%M:%fZ')";

constexpr std::string_view key_columns =
    "workload, kind, source_hash, generator_version, sizes, cases, device, multiprocessors, "
    "memory_bytes, backend, compiler, target, timer, cache";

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

/// Runs statements, each prepared once, with errors that name the file. Threads take turns.
class Sql {
 public:
  Sql(const std::string& path, bool writable) : path_(path), sqlite_(connect(path, writable)) {}

  template <typename... Values>
  void each(const std::string& sql, const std::function<void(Row&)>& visit,
            const Values&... values) {
    step_through(
        sql,
        [&]([[maybe_unused]] SQLite::Statement& statement) {
          [[maybe_unused]] int position = 0;
          (statement.bind(++position, values), ...);
        },
        visit);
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

  /// The id of the new row, unless it was ignored.
  template <typename... Values>
  std::optional<int64_t> insert(const std::string& sql, const Values&... values) {
    const std::lock_guard lock(mutex_);
    run(sql, values...);
    return sqlite_->getChanges() > 0 ? std::optional<int64_t>(sqlite_->getLastInsertRowid())
                                     : std::nullopt;
  }

  /// As `write`, but on the disk before it returns.
  void write_durably(const std::function<void()>& changes);

  /// Gives the page cache room for a change of very many rows.
  void expect_bulk() { run("PRAGMA cache_size = -100000"); }

  /// The present time, for rows that must share one.
  std::string moment();

  /// Writes a new file with all that is committed.
  void copy_to(const std::string& path);

  /// One transaction; within another, a part of that.
  void write(const std::function<void()>& changes);

 private:
  void step_through(const std::string& sql, const std::function<void(SQLite::Statement&)>& bind,
                    const std::function<void(Row&)>& visit);

  std::string path_;
  std::unique_ptr<SQLite::Database> sqlite_;
  std::map<std::string, SQLite::Statement> prepared_;
  std::recursive_mutex mutex_;
};

}  // namespace warptune::db
