#include "core/benchmark_file.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/error.hpp"
#include "core/serialize.hpp"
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
  return row["real_time"].real_or(NAN) * unit->second;
}

/// The benchmark's name, and the statistic if the row is one. Old files show that only by a suffix.
std::pair<std::string, std::string> google_name(const Json& row) {
  if (!row["name"].is<std::string>()) throw InputError("the benchmark has no 'name'");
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

/// Starts the label of each of our own repetitions.
constexpr std::string_view own_label = R"({"warptune":)";

/// What Google Benchmark tells of the processor. Its clock rate is left out, as that varies.
std::string processor_of(const Json& context) {
  if (context.is_null() || context["num_cpus"].is_null()) return "";
  std::string text = fmt::format("{:g} CPUs", context["num_cpus"].real_or(0));
  if (!context["caches"].is<Json::Array>() || context["caches"].array().empty()) return text;
  const auto sizes = map_to_vector(context["caches"].array(), [](const Json& cache) {
    return fmt::format("{:g}", cache["size"].real_or(0) / 1024);
  });
  return fmt::format("{} with {} KiB of cache", text, join(sizes, "/"));
}

BenchmarkResult own_result(const Json& row) {
  const Json label = Json::parse(row["label"].string());
  const Json& own = label["warptune"];
  BenchmarkResult result{
      {own["name"].string(), own["device"].string(), own["timer"].string(), own["cache"].string()},
      {},
      own["error"].string(),
      from_json<Facts>(own["facts"]),
      own["session"].string(),
      own["process"].integer()};
  if (result.error.empty()) add_time(result, ms_of(row));
  return result;
}

/// Takes Google Benchmark's rows one at a time.
class GoogleRows {
 public:
  void add(const Json& row) {
    const auto [name, statistic] = google_name(row);
    if (is_set(row["skipped"]) ||
        (!statistic.empty() && statistic != "mean" && statistic != "median"))
      return;
    if (text_of(row["label"]).starts_with(own_label)) return own_.push_back(own_result(row));
    const auto [entry, added] = positions_.try_emplace(name, results_.size());
    if (added) results_.push_back({{name}});
    BenchmarkResult& result = results_[entry->second];
    if (is_set(row["error_occurred"])) {
      result.error = "error: " + text_of(row["error_message"]);
    } else if (statistic.empty()) {
      add_time(result, ms_of(row));
    } else if (statistic == "median" || !summaries_.contains(entry->second)) {
      summaries_[entry->second] = ms_of(row);
    }
  }

  std::vector<BenchmarkResult> finish(const Json& context) && {
    for (const auto& [position, ms] : summaries_) {
      if (results_[position].times_ms.empty()) add_time(results_[position], ms);
    }
    const std::string processor = processor_of(context);
    for (BenchmarkResult& result : results_) result.key.device = processor;
    append(results_, own_);
    return std::move(results_);
  }

 private:
  std::vector<BenchmarkResult> results_;
  std::vector<BenchmarkResult> own_;
  std::unordered_map<std::string, size_t> positions_;
  std::map<size_t, double> summaries_;
};

/// Since 2022 nvbench writes arrays of objects that hold their `key`; before, objects by name.
std::vector<std::pair<std::string, const Json*>> members_of(const Json& json, const char* key) {
  if (json.is_null()) return {};
  if (json.is<Json::Object>())
    return map_to_vector(
        json.object(), [](const auto& member) { return std::pair(member.first, &member.second); });
  return map_to_vector(json.array(),
                       [&](const Json& item) { return std::pair(text_of(item[key]), &item); });
}

/// The time, and which of nvbench's ways of measuring gave it.
std::optional<std::pair<double, const char*>> nvbench_seconds(const Json& state) {
  for (const auto& [wanted, way] : {std::pair{"nv/cold/time/gpu/mean", "nvbench cold"},
                                    {"Average GPU Time (Cold)", "nvbench cold"},
                                    {"nv/batch/time/gpu/mean", "nvbench batch"},
                                    {"Average GPU Time (Batch)", "nvbench batch"},
                                    {"nv/cpu_only/time/cpu/mean", "nvbench CPU"}}) {
    for (const auto& [tag, summary] : members_of(state["summaries"], "tag")) {
      if (tag != wanted) continue;
      for (const auto& [name, datum] :
           members_of((*summary)["data"].is_null() ? *summary : (*summary)["data"], "name")) {
        if (name != "value") continue;
        return {{(*datum)["value"].real_or(NAN), way}};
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
      const auto seconds = nvbench_seconds(*state);
      // An exception shows as a skip with such a reason.
      if (!seconds && !reason.starts_with("Unexpected error")) continue;
      results.push_back({{benchmark["name"].string() + "/" + name,
                          models[(*state)["device"].compact()], seconds ? seconds->second : ""},
                         {},
                         reason});
      if (seconds) add_time(results.back(), seconds->first * 1000);
    }
  }
  return results;
}

}  // namespace

std::string BenchmarkResult::label() const {
  const Json own =
      Json::Object{{"name", key.name},   {"device", key.device},   {"timer", key.timer},
                   {"cache", key.cache}, {"session", session},     {"process", process},
                   {"error", error},     {"facts", to_json(facts)}};
  return std::string(own_label) + own.compact() + "}";
}

std::vector<BenchmarkResult> read_benchmarks(std::string_view text) {
  GoogleRows rows;
  const Json document =
      Json::parse(text, [&](const std::string& member, const Json& item, size_t line) {
        if (member != "benchmarks" || !item["states"].is_null()) return false;
        at_place(fmt::format("line {}", line), [&] { rows.add(item); });
        return true;
      });
  if (!document.is<Json::Object>() || !document["benchmarks"].is<Json::Array>())
    throw InputError("not the JSON of Google Benchmark or nvbench: it has no list of 'benchmarks'");
  // Google Benchmark's rows have been taken, and have left nulls.
  return std::ranges::all_of(document["benchmarks"].array(), &Json::is_null)
             ? std::move(rows).finish(document["context"])
             : read_nvbench(document);
}

}  // namespace warptune
