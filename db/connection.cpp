#include "db/connection.hpp"

#include <SQLiteCpp/Backup.h>
#include <linux/magic.h>
#include <sqlite3.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <thread>

#include "core/error.hpp"

namespace warptune {
std::string_view embedded_migration(std::string_view name);
}

namespace warptune::db {
namespace {

namespace fs = std::filesystem;

constexpr int application_id = 0x57545f31;  // "WT_1"
constexpr int format_version = 2;
constexpr int busy_wait_ms = 60'000;

/// Throws unless the file is empty or ours.
int checked_version(SQLite::Database& database, const std::string& path, int latest) {
  SQLite::Statement query(
      database,
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
      " FROM pragma_application_id, pragma_user_version");
  query.executeStep();
  const int owner = query.getColumn(0);
  const int version = query.getColumn(1);
  const bool empty = owner == 0 && version == 0 && query.getColumn(2).getInt() == 0;
  if (!empty && (owner != application_id || version < 1)) {
    throw InputError("{}: an SQLite database, but not one of warptune; name another with --db",
                     path);
  }
  if (version > latest) {
    throw InputError(
        "{}: has format version {}, but this warptune reads up to {}; upgrade warptune", path,
        version, latest);
  }
  return version;
}

void migrate(SQLite::Database& database, const std::string& path,
             const std::vector<std::string>& scripts) {
  SQLite::Transaction transaction = begin_writing(database);
  const int latest = static_cast<int>(scripts.size());
  // Read again under the lock: another process may have got here first.
  for (int version = checked_version(database, path, latest); version < latest; ++version) {
    database.exec(scripts[version]);
  }
  database.exec(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, latest));
  transaction.commit();
}

/// A write-ahead log needs shared memory, which only a local file system gives.
bool is_local(const std::string& path) {
  constexpr long zfs_magic = 0x2fc12fc1;
  constexpr auto local =
      std::to_array<long>({EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
                           TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC, zfs_magic});
  struct statfs system = {};
  return statfs(path.c_str(), &system) == 0 && std::ranges::count(local, system.f_type) > 0;
}

bool has_log(const fs::path& file) { return fs::exists(file.string() + "-wal"); }

/// In WAL mode even a reader needs a log beside the file.
bool may_make_log(const fs::path& file) {
  return is_local(file) && access(file.c_str(), W_OK) == 0 &&
         access(file.parent_path().c_str(), W_OK) == 0;
}

/// Whether the file is in WAL mode, which a query could tell only by making a log. It is read
/// through SQLite's own descriptor, since closing another would drop this process's locks.
bool is_in_wal_mode(const SQLite::Database& database) {
  constexpr int offset_of_read_version = 19;
  constexpr char wal_version = 2;
  sqlite3_file* file = nullptr;
  char version = 0;
  sqlite3_file_control(database.getHandle(), "main", SQLITE_FCNTL_FILE_POINTER, &file);
  return file != nullptr && file->pMethods != nullptr &&
         file->pMethods->xRead(file, &version, 1, offset_of_read_version) == SQLITE_OK &&
         version == wal_version;
}

/// Returns false if other processes keep the file busy. SQLite does not wait for them here.
bool set_journal_mode(SQLite::Database& database, const std::string& mode) {
  constexpr auto pause = std::chrono::milliseconds(10);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(busy_wait_ms);
  while (database.tryExec("PRAGMA journal_mode = " + mode) == SQLITE_BUSY) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

/// The mode stays with a file, so one that was made on a local disk brings its log to any other.
void choose_journal(SQLite::Database& database, const std::string& path) {
  if (is_local(path)) {
    if (set_journal_mode(database, "WAL")) database.exec("PRAGMA synchronous = NORMAL");
  } else if (!set_journal_mode(database, "DELETE")) {
    throw EnvironmentError(
        "{}: another process has it open with a write-ahead log, which is unsafe on this file "
        "system; end that process, or use a database on a local disk",
        path);
  }
}

std::unique_ptr<SQLite::Database> private_copy(SQLite::Database& database) {
  auto copy = std::make_unique<SQLite::Database>("", SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
  SQLite::Backup(*copy, database).executeStep();
  return copy;
}

/// Copies a file that is in WAL mode but has no log, without making one. No lock can be taken that
/// way, so the result is null if a writer has come meanwhile.
std::unique_ptr<SQLite::Database> copy_at_rest(const fs::path& file) {
  const fs::file_time_type written = fs::last_write_time(file);
  const auto undisturbed = [&] { return !has_log(file) && fs::last_write_time(file) == written; };
  std::string uri = "file:";
  for (const unsigned char c : file.string()) uri += fmt::format("%{:02x}", c);
  try {
    SQLite::Database unlocked(uri + "?immutable=1", SQLite::OPEN_READONLY | SQLite::OPEN_URI);
    auto copy = private_copy(unlocked);
    if (undisturbed()) return copy;
  } catch (const SQLite::Exception&) {
    if (undisturbed()) throw;
  }
  return nullptr;
}

std::unique_ptr<SQLite::Database> open_file(const std::string& path, bool writable) {
  // With its full name, a file called `:memory:` is still a file. The log is beside a link's
  // target.
  const fs::path file = path.empty() ? "" : fs::weakly_canonical(fs::absolute(path));
  while (true) {
    // A reader asks for write access too, so that it removes the log when it leaves. SQLite settles
    // for reading where it may not write.
    auto database = std::make_unique<SQLite::Database>(
        file.string(), SQLite::OPEN_READWRITE | (writable ? SQLite::OPEN_CREATE : 0), busy_wait_ms);
    if (writable || may_make_log(file) || has_log(file) || !is_in_wal_mode(*database))
      return database;
    if (auto copy = copy_at_rest(file)) return copy;
  }
}

std::unique_ptr<SQLite::Database> open(const std::string& path, bool writable,
                                       const std::vector<std::string>& scripts) {
  auto database = open_file(path, writable);
  const int latest = static_cast<int>(scripts.size());
  const bool current = checked_version(*database, path, latest) == latest;
  if (!current && !writable) database = private_copy(*database);
  // This counts only for a new file. Rows of samples are long.
  if (!current) database->exec("PRAGMA page_size = 16384");
  if (!current) migrate(*database, path, scripts);
  if (writable) choose_journal(*database, path);
  database->exec(writable ? "PRAGMA foreign_keys = ON" : "PRAGMA query_only = ON");
  return database;
}

}  // namespace

std::vector<std::string> migrations() {
  std::vector<std::string> scripts;
  for (int version = 1; version <= format_version; ++version) {
    scripts.emplace_back(embedded_migration(fmt::format("{}.sql", version)));
  }
  return scripts;
}

void explain(const SQLite::Exception& error, const std::string& path) {
  switch (error.getErrorCode()) {
    case SQLITE_NOTADB:
      throw InputError("{}: not a warptune database; name another file with --db", path);
    case SQLITE_CORRUPT: throw InputError("{}: the database is damaged: {}", path, error.what());
    default: throw EnvironmentError("{}: {}", path, error.what());
  }
}

std::unique_ptr<SQLite::Database> connect(const std::string& path, bool writable,
                                          const std::vector<std::string>& scripts) {
  std::error_code ignored;
  if (!writable && !fs::exists(path, ignored)) {
    throw InputError("{}: no such database; run `warptune tune` first, or name one with --db",
                     path);
  }
  // SQLite takes a file of one byte for an empty database, and would overwrite it.
  if (fs::file_size(path, ignored) == 1) explain({"", SQLITE_NOTADB}, path);
  try {
    return open(path, writable, scripts);
  } catch (const SQLite::Exception& error) {
    explain(error, path);
  }
}

}  // namespace warptune::db
