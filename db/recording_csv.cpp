// A recording as CSV: a column for each parameter, then `time_ms` or `samples_ms`.

#include <algorithm>
#include <charconv>
#include <numeric>

#include "core/error.hpp"
#include "core/text.hpp"
#include "db/csv.hpp"
#include "db/recording.hpp"

namespace warptune::db {
namespace {

using Cells = std::vector<std::string>;

constexpr size_t most_title_lines = 50;

WARPTUNE_ENUM(Column, time_ms, samples_ms, status, compile_ms, bench_ms, energy_j)

struct Header {
  char separator = ',';
  size_t line = 0;
  std::map<Column, size_t> columns;
  /// The columns before the time that are not ours; if there are none, those after it.
  std::vector<std::pair<size_t, std::string>> parameters;
  /// Those after it that tell studies apart.
  std::map<std::string, size_t> labels;
  size_t width = 0;
};

std::optional<Column> column_named(const std::string& cell) {
  const std::string name = replace_all(lower_case(cell), " ", "_");
  return name == "time"    ? Column::time_ms
         : name == "times" ? Column::samples_ms
                           : enum_named<Column>(name);
}

/// Undoes what keeps a spreadsheet from taking text for a formula.
std::string unguarded(const std::string& cell) {
  return cell.size() > 1 && cell[0] == '\'' && contains("=+-@\t\r'", cell.substr(1, 1))
             ? cell.substr(1)
             : cell;
}

std::optional<Header> header_in(const Cells& cells, char separator, size_t line) {
  Header header{separator, line};
  decltype(header.parameters) later;
  const auto timed = [&] {
    return header.columns.contains(Column::time_ms) || header.columns.contains(Column::samples_ms);
  };
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].empty()) continue;
    header.width = i + 1;
    if (const std::optional<Column> column = column_named(cells[i])) {
      if (!header.columns.emplace(*column, i).second)
        throw InputError("line {}: two columns are called '{}'", line, cells[i]);
    } else if (!timed()) {
      header.parameters.emplace_back(i, unguarded(cells[i]));
    } else if (contains(
                   " workload source problem device backend compiler timer cache checked_by study ",
                   " " + lower_case(cells[i]) + " ")) {
      header.labels[lower_case(cells[i])] = i;
    } else {
      later.emplace_back(i, unguarded(cells[i]));
    }
  }
  if (header.parameters.empty()) header.parameters = later;
  return timed() && header.width > 1 ? std::optional(header) : std::nullopt;
}

Header find_header(std::string_view text) {
  for (const char separator : {',', ';', '\t', '|'}) {
    std::optional<Header> header;
    for_each_csv_row(text, separator, [&](const Cells& cells, size_t line) {
      return !(header = header_in(cells, separator, line)) && line < most_title_lines;
    });
    if (!header) continue;
    if (header->parameters.empty())
      throw InputError("line {}: no column is a parameter", header->line);
    return *header;
  }
  throw InputError(
      "line 1: the column time_ms is missing; a recording has a column for each parameter, and "
      "then that");
}

/// Where semicolons part the cells, a comma is a decimal mark.
Value value_in(const std::string& cell, char separator) {
  Value value = parse_value(separator == ';' ? replace_all(cell, ",", ".") : cell);
  if (const auto* real = std::get_if<double>(&value); real != nullptr || value.index() == 0)
    return value;
  const std::string word = lower_case(cell);
  if (word == "true" || word == "false") return int64_t{word == "true"};
  return unguarded(cell);
}

double number_in(const std::string& cell, char separator, Column column) {
  const Value value = value_in(cell, separator);
  if (!std::holds_alternative<std::string>(value)) return real_of(value);
  static const Cells nothing = {"", "nan", "inf", "-inf", "na", "n/a", "#n/a", "-", "null", "none"};
  if (std::ranges::count(nothing, lower_case(cell)) > 0) return 0;
  throw InputError("{} is '{:.60}', which is not a number", name_of(column), cell);
}

RecordingBuilder& builder_for(const Cells& cells, const Header& header,
                              RecordingBuilders& builders) {
  std::string id;
  for (const auto& [name, column] : header.labels) id += cells[column] + "\n";
  const auto [entry, added] = builders.try_emplace(id);
  Recording& recording = entry->second.recording;
  if (!added) return entry->second;
  recording.sampled = !header.columns.contains(Column::time_ms);
  Cases labels;
  for (const auto& [name, column] : header.labels) labels[name] = unguarded(cells[column]);
  recording.labels = labels;
  recording.workload = labels["workload"];
  recording.device = labels["device"];
  for (const auto& [name, text] : parse_assignments(labels["problem"], "problem")) {
    const Value value = parse_value(text);
    std::holds_alternative<int64_t>(value)
        ? void(recording.problem.sizes[name] = std::get<int64_t>(value))
        : void(recording.problem.cases[name] = text);
  }
  return entry->second;
}

void read_row(const Cells& cells, size_t line, const Header& header, RecordingBuilders& builders) {
  const auto cell = [&](Column column) {
    const auto found = header.columns.find(column);
    return found != header.columns.end() && found->second < cells.size() ? cells[found->second]
                                                                         : "";
  };
  const auto number = [&](Column column) {
    return number_in(cell(column), header.separator, column);
  };
  const auto filled = static_cast<size_t>(
      std::find_if_not(cells.rbegin(), cells.rend(), std::mem_fn(&std::string::empty)).base() -
      cells.begin());
  if (cells.size() < header.width || filled > header.width)
    throw InputError("has {} cells, where the header has {} columns", cells.size(), header.width);
  RecordedTrial trial{.line = line};
  // Kernel Tuner writes a failure in place of the time.
  const bool named = cell(Column::time_ms).ends_with("Config");
  if (const std::string word = cell(named ? Column::time_ms : Column::status); !word.empty()) {
    const std::optional<Status> status = recorded_status(word);
    if (!status) return;
    trial.status = *status;
  }
  std::string samples = cell(Column::samples_ms);
  if (samples.starts_with('['))
    std::ranges::replace_if(samples, [](char c) { return c == '[' || c == ',' || c == ']'; }, ' ');
  for (const std::string& sample : split(samples, ' '))
    trial.samples_ms.push_back(number_in(sample, header.separator, Column::samples_ms));
  trial.time_ms = named ? 0 : number(Column::time_ms);
  if (!header.columns.contains(Column::time_ms) && !trial.samples_ms.empty()) {
    trial.time_ms = std::reduce(trial.samples_ms.begin(), trial.samples_ms.end()) /
                    static_cast<double>(trial.samples_ms.size());
  }
  trial.compile_ms = number(Column::compile_ms);
  trial.energy_j = number(Column::energy_j);
  RecordingBuilder& builder = builder_for(cells, header, builders);
  const std::vector<Parameter>& known = builder.recording.parameters;
  std::vector<std::pair<std::string, Value>> config;
  for (const auto& [column, name] : header.parameters) {
    // Among several workloads, each leaves the others' parameters empty.
    if (cells[column].empty() && header.labels.contains("workload") &&
        std::ranges::count(known, name, &Parameter::name) == 0)
      continue;
    config.emplace_back(name, value_in(cells[column], header.separator));
  }
  builder.add(config, std::move(trial));
}

}  // namespace

void read_csv_recording(std::string_view text, RecordingBuilders& builders) {
  const Header header = find_header(text);
  for_each_csv_row(text, header.separator, [&](const Cells& cells, size_t line) {
    // Files that were joined repeat their header.
    const auto& [column, name] = header.parameters[0];
    if (line <= header.line || (column < cells.size() && cells[column] == name)) return true;
    at_place(fmt::format("line {}", line), [&] { read_row(cells, line, header, builders); });
    return true;
  });
}

}  // namespace warptune::db
