#include "db/recording.hpp"

#include <algorithm>
#include <bit>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace warptune::db {
namespace {

std::filesystem::path unpacked_name(const std::string& path) {
  const std::filesystem::path name = std::filesystem::path(path).filename();
  return lower_case(name.extension()) == ".gz" ? name.stem() : name;
}

bool is_time(double ms) { return ms > 0 && ms < 1e300; }

void reject_repeats(const std::vector<RecordedTrial>& trials) {
  auto sorted = map_to_vector(trials, [](const RecordedTrial& trial) { return &trial; });
  std::ranges::stable_sort(sorted, {}, &RecordedTrial::point);
  const auto repeat = std::ranges::adjacent_find(sorted, {}, &RecordedTrial::point);
  if (repeat == sorted.end()) return;
  throw InputError("line {}: repeats the config of line {}; keep one of them", repeat[1]->line,
                   repeat[0]->line);
}

}  // namespace

void Recording::take(const Problem& given) {
  if (!given.sizes.empty()) problem.sizes = given.sizes;
  if (!given.cases.empty()) problem.cases = given.cases;
}

// Recordings of one kernel on several devices are of one source, as far as can be told.
Key Recording::key() const {
  if (study) return study->key;
  std::vector<std::string> names = map_to_vector(parameters, std::mem_fn(&Parameter::name));
  std::ranges::sort(names);
  const bool energy =
      std::ranges::any_of(trials, [](const RecordedTrial& trial) { return trial.energy_j > 0; });
  const auto label = [&](const char* name, const std::string& otherwise) {
    return labels.contains(name) ? labels.at(name) : otherwise;
  };
  return {
      {workload, "recording", label("source", hash_hex(join(names))), 1,
       label("checked_by", "") == name_of(Check::none) ? Check::none : Check::recording},
      problem,
      {device, 0, 0, label("backend", "import"), label("compiler", "unknown"), label("study", ""),
       label("timer", "recorded" + std::string(energy ? energy_suffix : ""))},
      enum_named<CacheState>(label("cache", "")).value_or(CacheState::warm)};
}

SpaceDefinition Recording::space() const {
  return {parameters, {}, {}, map_to_vector(trials, std::mem_fn(&RecordedTrial::point))};
}

void RecordingBuilder::add(const std::vector<std::pair<std::string, Value>>& config,
                           RecordedTrial trial) {
  std::vector<Parameter>& parameters = recording.parameters;
  if (recording.trials.empty()) {
    if (config.empty() || config.size() > Space::max_parameters)
      throw InputError("a config must have from 1 to {} parameters", Space::max_parameters);
    for (const auto& [name, value] : config) {
      if (std::ranges::count(parameters, name, &Parameter::name) > 0)
        throw InputError("two parameters are called '{}'", name);
      parameters.push_back({name});
    }
    positions_.resize(config.size());
  }
  if (config.size() != parameters.size())
    throw InputError("has {} parameters, where the first config has {}", config.size(),
                     parameters.size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    const std::string& name = parameters[i].name;
    const auto given = config[i].first == name
                           ? config.begin() + static_cast<ptrdiff_t>(i)
                           : std::ranges::find(config, name, &std::pair<std::string, Value>::first);
    if (given == config.end()) throw InputError("has no value for '{}'", name);
    trial.point.push_back(
        positions_[i].try_emplace(given->second, positions_[i].size()).first->second);
  }
  std::erase_if(trial.samples_ms, std::not_fn(is_time));
  if (trial.status == Status::ok && !is_time(trial.time_ms)) trial.status = Status::launch_error;
  if (!is_time(trial.energy_j)) trial.energy_j = 0;
  if (!is_time(trial.compile_ms)) trial.compile_ms = 0;
  recording.trials.push_back(std::move(trial));
}

Recording RecordingBuilder::finish() && {
  for (size_t i = 0; i < positions_.size(); ++i) {
    std::vector<std::pair<Value, size_t>> sorted(positions_[i].begin(), positions_[i].end());
    std::ranges::stable_sort(sorted, {}, [](const auto& item) {
      return std::holds_alternative<std::string>(item.first) ? HUGE_VAL : real_of(item.first);
    });
    Parameter& parameter = recording.parameters[i];
    std::vector<size_t> moved_to(sorted.size());
    for (const auto& [value, position] : sorted) {
      moved_to[position] = parameter.values.size();
      parameter.values.push_back(value);
    }
    parameter.preferred = parameter.values[(sorted.size() - 1) / 2];
    for (RecordedTrial& trial : recording.trials) trial.point[i] = moved_to[trial.point[i]];
  }
  reject_repeats(recording.trials);
  uint64_t sum = 0;
  for (const RecordedTrial& trial : recording.trials) {
    uint64_t row = std::bit_cast<uint64_t>(trial.status == Status::ok ? trial.time_ms : 0) >> 20;
    for (const size_t position : trial.point)
      row = (row ^ (row >> 29) ^ position) * 0x9e3779b97f4a7c15;
    sum += row;
  }
  recording.hash = hash_hex(std::to_string(sum));
  return std::move(recording);
}

std::optional<Status> recorded_status(const std::string& word) {
  const std::string text = replace_all(lower_case(word), " ", "_");
  if (const std::optional<Status> ours = enum_named<Status>(text)) return ours;
  if (text == "correct") return Status::ok;
  if (text == "correctness") return Status::wrong;
  if (text.starts_with("compil")) return Status::compile_error;
  if (text.starts_with("runtime")) return Status::launch_error;
  if (text == "constraints" || text == "invalidconfig") return std::nullopt;
  throw InputError("unknown status '{:.60}'; use one of {}", word, join(names_of<Status>()));
}

bool is_recording(const std::string& path) {
  const std::string extension = lower_case(unpacked_name(path).extension());
  if (extension != ".json") return extension == ".csv" || extension == ".tsv";
  // A T1 file is small, and says what it is.
  constexpr size_t largest_t1 = size_t{16} << 20;
  try {
    return !contains(read_text(path, largest_t1), "\"ConfigurationSpace\"");
  } catch (const InputError&) {
    return true;
  }
}

std::pair<std::string, std::string> recording_names(const std::string& path) {
  const std::string stem = unpacked_name(path).stem();
  const size_t gap = stem.rfind("__");
  if (gap == std::string::npos || gap == 0) return {stem, ""};
  return {stem.substr(0, gap), stem.substr(gap + 2)};
}

std::vector<Recording> read_recordings(const std::string& path) {
  std::string text = read_text(path, Recording::max_bytes);
  const auto [workload, device] = recording_names(path);
  std::vector<Recording> recordings;
  at_place(path, [&] {
    RecordingBuilders builders;
    trim(text).starts_with('{') ? read_json_recording(std::move(text), builders)
                                : read_csv_recording(text, builders);
    if (builders.empty()) throw InputError("has no results");
    for (auto& [unused, builder] : builders) recordings.push_back(std::move(builder).finish());
  });
  for (Recording& recording : recordings) {
    if (!recording.workload.empty()) continue;
    recording.workload = workload;
    if (!device.empty() || recording.device.empty())
      recording.device = device.empty() ? "unknown" : device;
  }
  return recordings;
}

Recording read_recording(const std::string& path) {
  std::vector<Recording> recordings = read_recordings(path);
  if (recordings.size() > 1)
    throw InputError("{}: has {} studies; export one with --size, --case and --gpu", path,
                     recordings.size());
  return std::move(recordings[0]);
}

}  // namespace warptune::db
