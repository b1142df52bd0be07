#include "core/benchmark_file.hpp"

#include <cmath>
#include <unordered_map>

#include "core/error.hpp"
#include "core/expr.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

bool is_set(const Json& flag) { return flag.is<bool>() && flag.boolean(); }
std::string text_of(const Json& json) { return json.is<std::string>() ? json.string() : ""; }

void add_time(BenchmarkResult& result, double ms) {
  if (std::isfinite(ms) && ms > 0) {
    result.times_ms.push_back(ms);
  } else {
    result.error = fmt::format("its time is {}", ms);
  }
}

double ms_of(const Json& row) {
  static const std::map<std::string, double> units = {
      {"", 1e-6}, {"ns", 1e-6}, {"us", 1e-3}, {"ms", 1}, {"s", 1e3}};
  const auto unit = units.find(text_of(row["time_unit"]));
  if (unit == units.end())
    throw InputError("unknown time_unit '{:.20}'", text_of(row["time_unit"]));
  return row["real_time"].is_number() ? row["real_time"].real() * unit->second : NAN;
}

/// The benchmark's name, and the statistic if the row is one. Old files show that only by a suffix.
std::pair<std::string, std::string> google_name(const Json& row) {
  const std::string& name = row["name"].string();
  if (text_of(row["run_type"]) == "iteration") return {name, ""};
  const size_t gap = name.rfind('_');
  const std::string suffix = gap == std::string::npos ? "" : name.substr(gap + 1);
  const bool statistic = !row["run_type"].is_null() ||
                         contains(" mean median stddev cv BigO RMS ", " " + suffix + " ");
  if (!statistic) return {name, ""};
  if (row["aggregate_name"].is_null() || row["run_name"].is_null())
    return {name.substr(0, gap), suffix};
  return {row["run_name"].string(), row["aggregate_name"].string()};
}

std::vector<BenchmarkResult> read_google(const Json& document) {
  std::vector<BenchmarkResult> results;
  std::unordered_map<std::string, size_t> positions;
  std::map<size_t, double> summaries;
  const Json& context = document["context"];
  for (const Json& row : document["benchmarks"].array()) {
    const auto [name, statistic] = google_name(row);
    if (is_set(row["skipped"]) ||
        (!statistic.empty() && statistic != "mean" && statistic != "median"))
      continue;
    const auto [entry, added] = positions.try_emplace(name, results.size());
    if (added)
      results.push_back({name, {}, "", context.is_null() ? "" : text_of(context["device"])});
    BenchmarkResult& result = results[entry->second];
    if (is_set(row["error_occurred"])) {
      result.error = "error: " + text_of(row["error_message"]);
    } else if (statistic.empty()) {
      add_time(result, ms_of(row));
    } else if (statistic == "median" || !summaries.contains(entry->second)) {
      summaries[entry->second] = ms_of(row);
    }
  }
  for (const auto& [position, ms] : summaries) {
    if (results[position].times_ms.empty()) add_time(results[position], ms);
  }
  return results;
}

/// Since 2022 nvbench writes arrays of objects that hold their `key`; before, objects by name.
std::vector<std::pair<std::string, const Json*>> members_of(const Json& json, const char* key) {
  if (json.is_null()) return {};
  if (json.is<Json::Object>())
    return map_to_vector(
        json.object(), [](const auto& member) { return std::pair(member.first, &member.second); });
  return map_to_vector(json.array(),
                       [&](const Json& item) { return std::pair(text_of(item[key]), &item); });
}

std::optional<double> nvbench_seconds(const Json& state) {
  for (const char* wanted :
       {"nv/cold/time/gpu/mean", "Average GPU Time (Cold)", "nv/batch/time/gpu/mean",
        "Average GPU Time (Batch)", "nv/cpu_only/time/cpu/mean"}) {
    for (const auto& [tag, summary] : members_of(state["summaries"], "tag")) {
      if (tag != wanted) continue;
      for (const auto& [name, datum] :
           members_of((*summary)["data"].is_null() ? *summary : (*summary)["data"], "name")) {
        if (name != "value") continue;
        const Json& value = (*datum)["value"];
        const Value number = value.is_number() ? Value(value.real()) : parse_value(text_of(value));
        return std::holds_alternative<std::string>(number) ? NAN : real_of(number);
      }
    }
  }
  return std::nullopt;
}

std::vector<BenchmarkResult> read_nvbench(const Json& document) {
  std::map<std::string, std::string> models;
  for (const auto& [model, device] : members_of(document["devices"], "name"))
    models[(*device)["id"].compact()] = model;
  std::vector<BenchmarkResult> results;
  for (const Json& benchmark : document["benchmarks"].array()) {
    for (const auto& [name, state] : members_of(benchmark["states"], "name")) {
      const std::string reason = text_of((*state)["skip_reason"]);
      const std::optional<double> seconds = nvbench_seconds(*state);
      // An exception shows as a skip with such a reason.
      if (!seconds && !reason.starts_with("Unexpected error")) continue;
      results.push_back({benchmark["name"].string() + "/" + name,
                         {},
                         reason,
                         models[(*state)["device"].compact()]});
      if (seconds) add_time(results.back(), *seconds * 1000);
    }
  }
  return results;
}

}  // namespace

std::vector<BenchmarkResult> read_benchmarks(const Json& document) {
  if (!document.is<Json::Object>() || !document["benchmarks"].is<Json::Array>())
    throw InputError("not the JSON of Google Benchmark or nvbench: it has no list of 'benchmarks'");
  const Json::Array& benchmarks = document["benchmarks"].array();
  return !benchmarks.empty() && !benchmarks[0]["states"].is_null() ? read_nvbench(document)
                                                                   : read_google(document);
}

}  // namespace warptune
