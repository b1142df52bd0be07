#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <memory>
#include <string>
#include <vector>

namespace warptune::db {

/// The scripts that take a database from each format version to the next, from 0 on.
std::vector<std::string> migrations();

/// Opens a warptune database at the latest version, and creates it if `writable`. A file that is
/// not ours, or is newer than `scripts`, is refused untouched. An older one is migrated in one
/// transaction: in place if `writable`, and else in a private copy.
std::unique_ptr<SQLite::Database> connect(const std::string& path, bool writable,
                                          const std::vector<std::string>& scripts = migrations());

/// Rethrows an error of SQLite as InputError or EnvironmentError.
[[noreturn]] void explain(const SQLite::Exception& error, const std::string& path);

/// Takes the write lock at once: a lock taken later can fail without waiting its turn.
inline SQLite::Transaction begin_writing(SQLite::Database& database) {
  return SQLite::Transaction(database, SQLite::TransactionBehavior::IMMEDIATE);
}

}  // namespace warptune::db
