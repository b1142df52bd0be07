#pragma once

#include "core/json.hpp"
#include "db/database.hpp"

namespace warptune::reports {

/// What a page shows of a study's trials, in about `most_bytes` however many there are: the
/// search's progress, how much each parameter matters, and the trials that are the best for some
/// pair of values.
Json study_digest(const db::Database& database, const db::Study& study, size_t most_bytes);

}  // namespace warptune::reports
