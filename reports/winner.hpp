#pragma once

#include <string>

#include "core/json.hpp"
#include "db/lookup.hpp"

namespace warptune::reports {

/// Such as "12.3 us" or "1.50 s".
std::string format_ms(double ms);

/// Rows of cells as aligned columns.
std::string format_table(const std::vector<std::vector<std::string>>& rows);

/// Such as "gemm (n=512)".
std::string title_of(const std::string& workload, const Problem& problem);

/// A line for results that had a weaker check than usual; else nothing.
std::string check_remark(Check check);

/// The winner beside the default config.
std::string winner_table(const db::Study& study, const db::Verdict& verdict);

/// A line for each of the `most` common causes.
std::string failures_table(const std::vector<db::Failures>& failures, size_t most);
Json failures_json(const db::Failures& failures);

/// What was tuned, where and how: the members that `tune` and `best` share.
Json key_json(const Key& key);
Json winner_json(const db::Study& study, const db::Verdict& verdict);

}  // namespace warptune::reports
