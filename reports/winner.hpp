#pragma once

#include <string>

#include "core/json.hpp"
#include "db/lookup.hpp"

namespace warptune::reports {

/// Such as "12.3 us" or "1.50 s".
std::string format_ms(double ms);

/// Rows of cells as aligned columns.
std::string format_table(const std::vector<std::vector<std::string>>& rows);

/// The winner beside the default config.
std::string winner_table(const db::Study& study, const db::Verdict& verdict);

/// What was tuned, where and how: the members that `tune` and `best` share.
Json key_json(const Key& key);
Json winner_json(const db::Study& study, const db::Verdict& verdict);

}  // namespace warptune::reports
