#include "db/csv_export.hpp"

#include <algorithm>
#include <ostream>

#include "core/serialize.hpp"
#include "core/text.hpp"

namespace warptune::db {
namespace {

/// Quotes text as CSV needs, and keeps a spreadsheet from taking it for a formula.
std::string cell(const Value& value) {
  std::string text = spelling(value);
  if (!std::holds_alternative<std::string>(value)) return text;
  if (text.find_first_of("=+-@\t\r'") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"\r\n\t") == std::string::npos && trim(text) == text) return text;
  return '"' + replace_all(text, "\"", "\"\"") + '"';
}

void write_row(std::ostream& out, const std::vector<Value>& values) {
  out << join(map_to_vector(values, cell), ",") << '\n';
}

std::vector<std::pair<std::string, Value>> key_cells(const Key& key) {
  return {{"workload", key.workload.name},
          {"source", key.workload.source_hash},
          {"problem", to_text(key.problem)},
          {"device", key.platform.model},
          {"backend", key.platform.backend},
          {"compiler", key.platform.compiler},
          {"timer", key.platform.timer},
          {"cache", name_of(key.cache)},
          {"study", hash_hex(encode(key)).substr(0, 8) + "x"}};
}

}  // namespace

int64_t export_csv(const Database& database, const std::vector<Study>& studies, std::ostream& out) {
  std::vector<std::string> parameters;
  for (const Study& study : studies) {
    for (const Parameter& parameter : database.space(study.id).parameters) {
      if (std::ranges::count(parameters, parameter.name) == 0) parameters.push_back(parameter.name);
    }
  }
  const bool unchecked = std::ranges::any_of(
      studies, [](const Study& s) { return s.key.workload.check == Check::none; });
  const auto further_cells = [&](const Key& key) {
    auto cells = studies.size() > 1 ? key_cells(key) : decltype(key_cells(key)){};
    if (unchecked) cells.emplace_back("checked_by", name_of(key.workload.check));
    return cells;
  };
  // A parameter must not pass for one of our own columns.
  for (const std::string& name : parameters) {
    if (contains(" time time_ms times samples_ms status compile_ms bench_ms energy_j ",
                 " " + lower_case(name) + " "))
      throw InputError("the parameter '{}' has the name of a column; use --format t4", name);
  }
  std::vector<Value> header(parameters.begin(), parameters.end());
  append(header, {"time_ms", "status"});
  const bool energy = std::ranges::any_of(
      studies, [](const Study& s) { return s.key.platform.timer.ends_with(energy_suffix); });
  if (energy) header.emplace_back("energy_j");
  for (const auto& [name, unused] : further_cells({})) header.emplace_back(name);
  write_row(out, header);

  int64_t rows = 0;
  for (const Study& study : studies) {
    const auto further = further_cells(study.key);
    database.for_each_trial(study.id, [&](const StoredTrial& trial) {
      std::vector<Value> row = map_to_vector(parameters, [&](const std::string& name) {
        const auto found = trial.config.find(name);
        return found == trial.config.end() ? Value("") : found->second;
      });
      append(row, {trial.status == Status::ok ? Value(trial.time_ms) : "", name_of(trial.status)});
      if (energy) row.push_back(trial.energy_j > 0 ? Value(trial.energy_j) : "");
      for (const auto& [unused, value] : further) row.push_back(value);
      write_row(out, row);
      ++rows;
    });
  }
  return rows;
}

}  // namespace warptune::db
