#pragma once

#include "db/database.hpp"

namespace warptune::db {

/// Deletes the studies with all that belongs to them, and gives their space back to the disk.
void delete_studies(Database& database, const std::vector<Study>& studies);

}  // namespace warptune::db
