#include "db/sql.hpp"

#include <SQLiteCpp/Backup.h>
#include <sqlite3.h>

namespace warptune::db {

void Sql::step_through(const std::string& sql, const std::function<void(SQLite::Statement&)>& bind,
                       const std::function<void(Row&)>& visit) {
  const std::lock_guard lock(mutex_);
  try {
    SQLite::Statement& statement = prepared_.try_emplace(sql, *sqlite_, sql).first->second;
    // A statement that is left unfinished would hold its lock.
    const std::unique_ptr<SQLite::Statement, void (*)(SQLite::Statement*)> finish(
        &statement, [](auto* s) { s->tryReset(); });
    bind(statement);
    while (statement.executeStep()) {
      Row row(statement);
      visit(row);
    }
  } catch (const SQLite::Exception& error) {
    explain(error, path_);
  }
}

void Sql::write(const std::function<void()>& changes) {
  const std::lock_guard lock(mutex_);
  if (sqlite3_get_autocommit(sqlite_->getHandle()) == 0) return changes();
  try {
    SQLite::Transaction transaction = begin_writing(*sqlite_);
    changes();
    transaction.commit();
  } catch (const SQLite::Exception& error) {
    explain(error, path_);
  }
}

void Sql::write_durably(const std::function<void()>& changes) {
  const std::lock_guard lock(mutex_);
  const int64_t usual = run("SELECT synchronous FROM pragma_synchronous").value();
  sqlite_->exec("PRAGMA synchronous = FULL");
  write(changes);
  sqlite_->exec(fmt::format("PRAGMA synchronous = {}", usual));
}

std::string Sql::moment() {
  return all(fmt::format("SELECT {}", now), [](Row& row) { return row.text(); }).at(0);
}

void Sql::copy_to(const std::string& path) {
  const std::lock_guard lock(mutex_);
  try {
    SQLite::Database copy(path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    copy.exec("PRAGMA synchronous = OFF");
    SQLite::Backup(copy, *sqlite_).executeStep();
    copy.exec("PRAGMA journal_mode = DELETE");
  } catch (const SQLite::Exception& error) {
    explain(error, error.getErrorCode() == SQLITE_CORRUPT ? path_ : path);
  }
}

}  // namespace warptune::db
