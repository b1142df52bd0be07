#pragma once

#include <functional>
#include <string>
#include <vector>

namespace warptune::db {

/// Calls `visit` with the trimmed cells and the line of each row that has any text, until it
/// returns false. Lines may end in any of the three ways.
void for_each_csv_row(std::string_view text, char separator,
                      const std::function<bool(const std::vector<std::string>&, size_t)>& visit);

}  // namespace warptune::db
