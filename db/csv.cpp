#include "db/csv.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::db {
namespace {

/// Reads from the opening quote at `at` to past the closing one.
std::string quoted_cell(std::string_view text, size_t& at, size_t& line) {
  std::string cell;
  while (true) {
    const size_t end = text.find('"', ++at);
    if (end == std::string_view::npos) throw InputError("line {}: a quote is never closed", line);
    cell += text.substr(at, end - at);
    at = end + 1;
    if (at == text.size() || text[at] != '"') break;
    cell += '"';
  }
  line += static_cast<size_t>(std::ranges::count(cell, '\n'));
  return cell;
}

}  // namespace

void for_each_csv_row(std::string_view text, char separator,
                      const std::function<bool(const std::vector<std::string>&, size_t)>& visit) {
  std::vector<std::string> cells;
  size_t first_line = 1;
  for (size_t at = 0, line = 1; at <= text.size(); ++at) {
    while (at < text.size() && text[at] == ' ') ++at;
    std::string& cell =
        cells.emplace_back(at < text.size() && text[at] == '"' ? quoted_cell(text, at, line) : "");
    const size_t begin = at;
    while (at < text.size() && text[at] != separator && text[at] != '\n' && text[at] != '\r') ++at;
    cell += trim(text.substr(begin, at - begin));
    if (at < text.size() && text[at] == separator) continue;
    if (text.substr(at).starts_with("\r\n")) ++at;
    if (!std::ranges::all_of(cells, &std::string::empty) && !visit(cells, first_line)) return;
    cells.clear();
    first_line = ++line;
  }
}

}  // namespace warptune::db
