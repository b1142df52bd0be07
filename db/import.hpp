#pragma once

#include "db/database.hpp"
#include "db/recording.hpp"

namespace warptune::db {

/// Stores a file's recordings in one transaction, and returns the number of new trials. A config
/// that its study has already keeps its result.
int64_t import_recordings(Database& database, const std::vector<Recording>& recordings,
                          const std::vector<std::string>& command);

/// Opens a database to read. `path` may also be a text file of winners, or any T4 file that
/// `export` has written.
Database open_results(const std::string& path);

}  // namespace warptune::db
