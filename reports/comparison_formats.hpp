#pragma once

#include "reports/comparison.hpp"

namespace warptune::reports {

/// `advice` follows the table, if there is any.
std::string comparison_text(const std::vector<Comparison>& all, const std::string& advice);
/// For a comment on a pull request, and so at most 60,000 bytes.
std::string comparison_markdown(const std::vector<Comparison>& all, const std::string& advice);
std::string comparison_junit(const std::vector<Comparison>& all);
Json comparison_json(const std::vector<Comparison>& all);

}  // namespace warptune::reports
