#pragma once

#include "db/lookup.hpp"

namespace warptune::reports {

/// One HTML page of `studies` and of the labelled results whose names start with `prefix`. It needs
/// nothing from elsewhere.
std::string report_page(const db::Database& database, std::vector<db::Study> studies,
                        const std::string& prefix);

/// To five digits, which is all that a page shows.
double rounded(double value);

}  // namespace warptune::reports
