#pragma once

#include "db/database.hpp"

namespace warptune::db {

/// Adds all that the database at `path` holds, in one transaction, and returns the number of new
/// trials. Merging again adds nothing, and the order of merges does not matter. Of two trials of
/// one config, a wrong one counts, and else the later.
int64_t merge(Database& database, const std::string& path);

/// Replaces the file at `path`, atomically, by a copy that needs no other file.
void publish(const Database& database, const std::string& path);

}  // namespace warptune::db
