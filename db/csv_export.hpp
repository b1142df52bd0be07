#pragma once

#include <iosfwd>

#include "db/database.hpp"

namespace warptune::db {

/// Writes a row for each finished trial: the parameters, `time_ms` and `status`. Where there are
/// several studies, further columns tell them apart. Returns the number of rows.
int64_t export_csv(const Database& database, const std::vector<Study>& studies, std::ostream& out);

}  // namespace warptune::db
