#include "reports/study_digest.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "db/sql.hpp"
#include "reports/page.hpp"

namespace warptune::reports {
namespace {

constexpr size_t bytes_per_dot = 20;
constexpr size_t most_dots = 600;
/// A parameter with more values is left out of the heat map.
constexpr size_t most_levels = 64;

/// The correct trials, with each value as a number.
struct Trials {
  struct Column {
    std::string name;
    std::map<Value, uint32_t> levels;
    /// For each trial; UINT32_MAX where it lacks the parameter.
    std::vector<uint32_t> chosen;
  };

  std::vector<Column> columns;
  std::vector<double> times_ms;
  /// Among all trials, the failed ones too, from 1.
  std::vector<int64_t> numbers;

  void add(const Json& config, double ms, int64_t number) {
    for (size_t i = 0; const auto& [name, json] : config.object()) {
      auto column = i < columns.size() && columns[i].name == name
                        ? columns.begin() + static_cast<ptrdiff_t>(i)
                        : std::ranges::find(columns, name, &Column::name);
      if (column == columns.end()) column = columns.insert(column, {name});
      column->chosen.resize(times_ms.size(), UINT32_MAX);
      column->chosen.push_back(
          column->levels.try_emplace(from_json<Value>(json), column->levels.size()).first->second);
      ++i;
    }
    times_ms.push_back(ms);
    numbers.push_back(number);
  }
};

Trials read_trials(const db::Database& database, int64_t study) {
  Trials trials;
  int64_t number = 0;
  database.sql().each(
      "SELECT time_ms, config FROM trials WHERE id IN (SELECT id FROM trials WHERE study = ?) "
      "ORDER BY id",
      [&](db::Row& row) {
        ++number;
        if (const double ms = row.real(); ms > 0) trials.add(Json::parse(row.text()), ms, number);
      },
      study);
  std::erase_if(trials.columns,
                [](const Trials::Column& column) { return column.levels.size() < 2; });
  for (Trials::Column& column : trials.columns)
    column.chosen.resize(trials.times_ms.size(), UINT32_MAX);
  return trials;
}

/// Omega squared: the share of the variance of the logarithms that the parameter explains alone,
/// less what chance would.
double importance(const Trials::Column& column, const std::vector<double>& centred) {
  std::vector<std::pair<double, double>> groups(column.levels.size() + 1);
  double total = 0;
  for (size_t i = 0; i < centred.size(); ++i) {
    auto& [sum, count] = groups[std::min<size_t>(column.chosen[i], column.levels.size())];
    sum += centred[i];
    ++count;
    total += centred[i] * centred[i];
  }
  double explained = 0;
  for (const auto& [sum, count] : groups) explained += count > 0 ? sum * sum / count : 0;
  const auto levels = static_cast<double>(column.levels.size());
  const double freedom = static_cast<double>(centred.size()) - levels;
  if (freedom <= 0 || total <= 0) return 0;
  const double noise = (total - explained) / freedom;
  return std::max(0.0, (explained - (levels - 1) * noise) / (total + noise));
}

/// The fastest first. Each is the first to have some pair of values, or some value.
std::vector<size_t> pair_leaders(const Trials& trials,
                                 const std::vector<const Trials::Column*>& columns, size_t most) {
  std::vector<size_t> order(trials.times_ms.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return trials.times_ms[i]; });
  // For each value of a parameter, a bit for each value of another.
  std::vector<uint64_t> seen(columns.size() * columns.size() * most_levels);
  std::vector<size_t> leaders;
  std::vector<uint32_t> values(columns.size());
  for (const size_t trial : order) {
    std::ranges::transform(columns, values.begin(),
                           [&](const auto* column) { return column->chosen[trial]; });
    if (std::ranges::count(values, UINT32_MAX) > 0) continue;
    uint64_t fresh = 0;
    for (size_t a = 0; a < values.size(); ++a) {
      uint64_t* row = &seen[(a * most_levels + values[a]) * values.size()];
      for (size_t b = 0; b <= a; ++b) {
        fresh |= ~row[b] & (uint64_t{1} << values[b]);
        row[b] |= uint64_t{1} << values[b];
      }
    }
    if (fresh != 0) leaders.push_back(trial);
    if (leaders.size() > most) break;
  }
  return leaders;
}

void add_progress(const Trials& trials, size_t dots, Json& digest) {
  const auto point = [&](size_t i) {
    return Json(Json::Array{trials.numbers[i], rounded(trials.times_ms[i])});
  };
  Json::Array sample;
  std::vector<size_t> records;
  const size_t count = trials.times_ms.size();
  for (size_t i = 0; i < count; ++i) {
    if (i % (count / dots + 1) == 0) sample.push_back(point(i));
    if (records.empty() || trials.times_ms[i] < trials.times_ms[records.back()])
      records.push_back(i);
  }
  Json::Array steps;
  for (size_t i = 0; i < records.size(); ++i) {
    if (i % (records.size() / dots + 1) == 0 || i + 1 == records.size())
      steps.push_back(point(records[i]));
  }
  digest.add("sample", sample);
  digest.add("records", steps);
}

}  // namespace

Json study_digest(const db::Database& database, const db::Study& study, size_t most_bytes) {
  const Trials trials = read_trials(database, study.id);
  Json digest = Json::Object{};
  add_progress(trials, std::clamp<size_t>(most_bytes / 4 / bytes_per_dot, 1, most_dots), digest);
  std::vector<double> centred =
      map_to_vector(trials.times_ms, [](double ms) { return std::log(ms); });
  const double mean = std::reduce(centred.begin(), centred.end()) /
                      std::max(1.0, static_cast<double>(centred.size()));
  for (double& value : centred) value -= mean;
  Json::Array shares;
  Json::Array axes;
  std::vector<const Trials::Column*> mapped;
  for (const Trials::Column& column : trials.columns) {
    shares.emplace_back(Json::Array{column.name, rounded(importance(column, centred))});
    if (column.levels.size() > most_levels) continue;
    mapped.push_back(&column);
    axes.emplace_back(Json::Object{{"name", column.name},
                                   {"levels", map_to_vector(column.levels, [](const auto& level) {
                                      return Json(Json::Array{to_text(level.first), level.second});
                                    })}});
  }
  const size_t most = most_bytes / 2 / (3 * mapped.size() + 10);
  const std::vector<size_t> leaders = pair_leaders(trials, mapped, most);
  digest.add("importance", shares);
  digest.add("axes", axes);
  digest.add("partial", leaders.size() > most);
  digest.add("leaders", map_to_vector(leaders, [&](size_t trial) {
               Json::Array row = map_to_vector(
                   mapped, [&](const auto* column) { return Json(column->chosen[trial]); });
               row.emplace_back(rounded(trials.times_ms[trial]));
               return Json(std::move(row));
             }));
  return digest;
}

}  // namespace warptune::reports
