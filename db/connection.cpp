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

/// A change of journal mode fails at once, without waiting, while another process makes its own.
void use_write_ahead_log(SQLite::Database& database) {
  constexpr int pause_ms = 10;
  for (int waited = 0; waited < busy_wait_ms; waited += pause_ms) {
    if (database.tryExec("PRAGMA journal_mode = WAL") != SQLITE_BUSY) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(pause_ms));
  }
  database.exec("PRAGMA synchronous = NORMAL");
}

std::unique_ptr<SQLite::Database> open_file(const std::string& path, bool writable) {
  // With its full name, a file called `:memory:` is still a file.
  const std::filesystem::path full = path.empty() ? "" : std::filesystem::absolute(path);
  // A reader asks for write access too, where it may, so that it removes the log when it leaves.
  if (writable || std::filesystem::exists(path + "-wal") ||
      (access(full.c_str(), W_OK) == 0 && access(full.parent_path().c_str(), W_OK) == 0))
    return std::make_unique<SQLite::Database>(
        full.string(), SQLite::OPEN_READWRITE | (writable ? SQLite::OPEN_CREATE : 0), busy_wait_ms);
  // SQLite would have to make a log even to read. That there is none shows that no one is writing.
  std::string uri = "file:";
  for (const unsigned char c : full.string()) uri += fmt::format("%{:02x}", c);
  return std::make_unique<SQLite::Database>(uri + "?immutable=1",
                                            SQLite::OPEN_READONLY | SQLite::OPEN_URI);
}

std::unique_ptr<SQLite::Database> open(const std::string& path, bool writable,
                                       const std::vector<std::string>& scripts) {
  auto database = open_file(path, writable);
  const int latest = static_cast<int>(scripts.size());
  const bool current = checked_version(*database, path, latest) == latest;
  if (!current && !writable) {
    auto copy =
        std::make_unique<SQLite::Database>("", SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    SQLite::Backup(*copy, *database).executeStep();
    database = std::move(copy);
  }
  // This counts only for a new file. Rows of samples are long.
  if (!current) database->exec("PRAGMA page_size = 16384");
  if (!current) migrate(*database, path, scripts);
  if (writable && is_local(path)) use_write_ahead_log(*database);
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
  if (!writable && !std::filesystem::exists(path, ignored)) {
    throw InputError("{}: no such database; run `warptune tune` first, or name one with --db",
                     path);
  }
  // SQLite takes a file of one byte for an empty database, and would overwrite it.
  if (std::filesystem::file_size(path, ignored) == 1) explain({"", SQLITE_NOTADB}, path);
  try {
    return open(path, writable, scripts);
  } catch (const SQLite::Exception& error) {
    explain(error, path);
  }
}

}  // namespace warptune::db
