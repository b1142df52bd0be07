#pragma once

#include <iosfwd>

#include "db/database.hpp"

namespace warptune::db {

/// Writes T4 results, one on each line, and returns their number. Further members keep each study's
/// key, space and recipe, and the standings, for an import. With `winners`, only the trials that a
/// look-up needs are written, without their samples.
int64_t export_t4(const Database& database, const std::vector<Study>& studies, bool winners,
                  std::ostream& out);

}  // namespace warptune::db
