// A recording as JSON: T4 results, or a cache of Kernel Tuner.

#include <algorithm>
#include <numeric>

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "db/recording.hpp"

namespace warptune::db {
namespace {

using Assignments = std::vector<std::pair<std::string, Value>>;

double number_or_zero(const Json& json) { return json.real_or(0); }

std::vector<double> numbers_in(const Json& json) {
  return json.is<Json::Array>() ? map_to_vector(json.array(), number_or_zero)
                                : std::vector<double>{};
}

Value parameter_value(const Json& json) {
  const bool plain = json.is<bool>() || json.is_number() || json.is<std::string>();
  return plain ? value_from_json(json) : json.compact();
}

/// As the database writes it, if it is in UTC.
std::string moment_in(const Json& entry) {
  constexpr size_t seconds_length = 19;
  std::string text = entry["timestamp"].is<std::string>() ? entry["timestamp"].string() : "";
  if (text.ends_with("+00:00")) text.replace(text.size() - 6, 6, "Z");
  if (text.size() <= seconds_length || !text.ends_with('Z')) return "";
  text[10] = 'T';
  return text.size() > seconds_length + 5 ? text.substr(0, seconds_length + 4) + "Z" : text;
}

double ms_per(const Json& unit) {
  const std::string name = unit.is<std::string>() ? lower_case(unit.string()) : "";
  if (name.empty() || name == "ms" || name.starts_with("mil")) return 1;
  if (name == "us" || name.starts_with("micro")) return 1e-3;
  if (name == "ns" || name.starts_with("nano")) return 1e-6;
  if (name == "s" || name.starts_with("second")) return 1e3;
  throw InputError("unknown unit of time '{:.60}'", name);
}

/// Its times are still in the file's unit.
void read_t4_result(const Json& result, size_t line, RecordingBuilders& builders) {
  for (const char* member : {"configuration", "invalidity"}) {
    if (result[member].is_null()) throw InputError("the result has no '{}'", member);
  }
  const std::optional<Status> status = recorded_status(result["invalidity"].string());
  if (!status) return;
  RecordedTrial trial{.status = *status, .line = line};
  if (*status == Status::ok && result["correctness"].is_number() &&
      result["correctness"].real() == 0)
    trial.status = Status::wrong;
  if (!result["warptune"].is_null()) {
    trial.extras = std::make_shared<RecordedExtras>(from_json<RecordedExtras>(result["warptune"]));
    if (*status != Status::ok && trial.extras->status != Status::ok)
      trial.status = trial.extras->status;
  }
  trial.finished = moment_in(result);
  RecordingBuilder& builder = builders[trial.extras ? std::to_string(trial.extras->study) : ""];
  if (const Json& times = result["times"]; !times.is_null()) {
    trial.samples_ms = numbers_in(times["runtimes"]);
    trial.compile_ms =
        number_or_zero(times["compilation"]) + number_or_zero(times["compilation_time"]);
    trial.time_ms = std::reduce(trial.samples_ms.begin(), trial.samples_ms.end()) /
                    static_cast<double>(trial.samples_ms.size());
  }
  if (const Json& measurements = result["measurements"]; !measurements.is_null()) {
    for (const Json& measurement : measurements.array()) {
      const std::string name = measurement["name"].is_null() ? "" : measurement["name"].string();
      if (name == "time") trial.time_ms = number_or_zero(measurement["value"]);
      if (name.ends_with("energy")) trial.energy_j = number_or_zero(measurement["value"]);
    }
  }
  builder.add(map_to_vector(result["configuration"].object(),
                            [](const auto& member) {
                              return std::pair(member.first, parameter_value(member.second));
                            }),
              std::move(trial));
}

void read_cache_entry(const Json& entry, size_t line, const std::vector<std::string>& names,
                      RecordingBuilders& builders) {
  RecordedTrial trial{.time_ms = number_or_zero(entry["time"]),
                      .compile_ms = number_or_zero(entry["compile_time"]),
                      .samples_ms = numbers_in(entry["times"]),
                      .line = line,
                      .finished = moment_in(entry)};
  const Json& failure = entry[entry["__error__"].is_null() ? "time" : "__error__"];
  if (failure.is_null()) throw InputError("the entry has no 'time'");
  if (failure.is<std::string>() && failure.real_or(0) == 0) {
    const std::optional<Status> status = recorded_status(failure.string());
    if (!status) return;
    trial.status = *status;
  }
  for (const char* name : {"ps_energy", "nvml_energy", "energy"}) {
    if (entry[name].is_number()) trial.energy_j = entry[name].real();
  }
  builders[""].add(map_to_vector(names,
                                 [&](const std::string& name) {
                                   if (entry[name].is_null())
                                     throw InputError("the entry has no value for '{}'", name);
                                   return std::pair(name, parameter_value(entry[name]));
                                 }),
                   std::move(trial));
}

/// They may follow the entries, which are read one at a time.
std::vector<std::string> parameter_names(std::string_view text) {
  const size_t begin = text.find('[', text.find("\"tune_params_keys\""));
  if (begin == std::string_view::npos) throw InputError("the cache has no 'tune_params_keys'");
  return decode<std::vector<std::string>>(text.substr(begin, text.find(']', begin) + 1 - begin));
}

Sizes sizes_in(const Json& problem_size) {
  const Json::Array sizes =
      problem_size.is<Json::Array>() ? problem_size.array() : Json::Array{problem_size};
  Sizes result;
  for (size_t i = 0; i < std::min<size_t>(sizes.size(), 3); ++i) {
    if (sizes[i].is<int64_t>()) result[std::string(1, "xyz"[i])] = sizes[i].integer();
  }
  return result;
}

}  // namespace

void read_json_recording(std::string text, RecordingBuilders& builders) {
  // Kernel Tuner closes its cache only at the end of a run. Until then it ends after an entry.
  if (const std::string_view body = trim(text);
      (body.ends_with("},") || body.ends_with('}')) &&
      contains(body.substr(0, 1 << 20), "\"tune_params_keys\"")) {
    const size_t last = text.rfind('}');
    if (body.ends_with(',') || text[text.find_last_not_of(" \t\r\n", last - 1)] != '}')
      text.replace(last + 1, std::string::npos, "}}");
  }
  std::vector<std::string> names;
  const Json head =
      Json::parse(text, [&](const std::string& member, const Json& item, size_t line) {
        if (member != "results" && member != "cache") return false;
        if (member == "cache" && names.empty()) names = parameter_names(text);
        at_place(fmt::format("line {}", line), [&] {
          member == "cache" ? read_cache_entry(item, line, names, builders)
                            : read_t4_result(item, line, builders);
        });
        return true;
      });
  if (head["results"].is_null() && head["cache"].is_null())
    throw InputError(
        "neither T4 results, a Kernel Tuner cache nor a T1 input: it has no 'results', 'cache' or "
        "'ConfigurationSpace'");
  const Json& metadata = head["metadata"];
  const double scale = metadata.is_null() ? 1 : ms_per(metadata["timeunit"]);
  for (auto& [index, builder] : builders) {
    Recording& recording = builder.recording;
    if (head["device_name"].is<std::string>()) recording.device = head["device_name"].string();
    recording.problem.sizes = sizes_in(head["problem_size"]);
    if (!index.empty()) {
      if (metadata.is_null() || index[0] == '-' ||
          std::stoul(index) >= metadata["warptune"].array().size())
        throw InputError("line {}: its study is not in the metadata", recording.trials[0].line);
      const Key& key =
          recording.study
              .emplace(from_json<RecordedStudy>(metadata["warptune"].array()[std::stoul(index)]))
              .key;
      std::tie(recording.workload, recording.device, recording.problem) =
          std::tie(key.workload.name, key.platform.model, key.problem);
    }
    for (RecordedTrial& trial : recording.trials) {
      trial.time_ms *= scale;
      trial.compile_ms *= scale;
      for (double& sample : trial.samples_ms) sample *= scale;
    }
  }
}

}  // namespace warptune::db
