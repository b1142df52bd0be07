#include "tuner/bench/suite.hpp"

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "db/recording.hpp"
#include "tuner/campaign/file.hpp"
#include "tuner/device/discovery.hpp"

namespace warptune::tuner {
namespace {

DeviceRequest overridden(DeviceRequest request, const DeviceRequest& asked) {
  for (const auto member :
       {&DeviceRequest::name, &DeviceRequest::compiler, &DeviceRequest::architecture,
        &DeviceRequest::code, &DeviceRequest::timer}) {
    if (!(asked.*member).empty()) request.*member = asked.*member;
  }
  return request;
}

DeviceRequest as_tuned(const Platform& platform) {
  DeviceRequest request{platform.backend};
  if (platform.timer == injection_timer || platform.timer == report_timer) return request;
  request.timer = replace_all(platform.timer, energy_suffix, "");
  if (platform.backend != "cuda") return request;
  request.compiler = platform.compiler.starts_with("nvcc") ? "nvcc" : "nvrtc";
  request.architecture = platform.target;
  return request;
}

/// Empty if it is not known where the source is.
std::optional<Origin> origin_of(const db::Database& database, const db::Study& study) {
  const std::string stored = database.recipe(study.id).origin;
  if (!stored.empty()) return decode<Origin>(stored);
  const WorkloadId& id = study.key.workload;
  return id.kind == "builtin" || id.kind == "sort" ? std::optional(Origin{id.name}) : std::nullopt;
}

/// The device of that model among those that `request` allows, by its name; empty if there is none.
std::string present(const Platform& platform, const DeviceRequest& request, DeviceFinder& devices) {
  std::string name = request.name;
  try {
    for (int next = 0; devices.find(name, request.compiler).platform.model != platform.model;
         ++next) {
      if (contains(request.name, ":")) return "";
      name = fmt::format("{}:{}", request.name, next);
    }
  } catch (const EnvironmentError&) {
    return "";
  }
  return name.starts_with(platform.backend) ? name : "";
}

}  // namespace

const DeviceInfo& DeviceFinder::find(const std::string& name, const std::string& compiler) {
  const std::pair key(name, compiler);
  if (!found_.contains(key)) found_[key] = find_device(name, compiler);
  return found_.at(key);
}

const DeviceInfo& device_for(const DeviceRequest& request, const kernels::Preferences& preferences,
                             DeviceFinder& devices) {
  return devices.find(
      request.name.empty() && preferences.language ? name_of(*preferences.language) : request.name,
      request.compiler.empty() ? preferences.compiler : request.compiler);
}

std::vector<Benchmark> stored_winners(const db::Database& database, const db::Query& query,
                                      const std::optional<Origin>& origin,
                                      const Overrides& overrides, DeviceFinder& devices,
                                      const kernels::Notify& notify) {
  if (!overrides.device.name.empty())
    devices.find(overrides.device.name, overrides.device.compiler);
  std::vector<Benchmark> suite;
  std::set<std::string> absent;
  for (const db::Study& study : db::freshest(db::find_studies(database, query))) {
    const Key& key = study.key;
    if (key.workload.check == Check::recording || absent.contains(key.platform.model)) continue;
    DeviceRequest request = overridden(as_tuned(key.platform), overrides.device);
    request.name = present(key.platform, request, devices);
    if (request.name.empty()) {
      absent.insert(key.platform.model);
      continue;
    }
    const std::optional<Origin> stored = origin_of(database, study);
    const std::optional<db::Verdict> verdict = db::verdict_of(database, study);
    if (!stored && !origin)
      notify(fmt::format("{} is left out until its file is named, or it is tuned again",
                         key.workload.name));
    if (!verdict || (!stored && !origin)) continue;
    Benchmark& added = suite.emplace_back(Benchmark{key.workload.name, origin ? *origin : *stored,
                                                    key.problem, verdict->winner.trial.config,
                                                    request, overrides.cache.value_or(key.cache)});
    if (stored) added.origin.over = stored->over;
  }
  if (!absent.empty())
    notify("the winners of other devices are left out: " + join({absent.begin(), absent.end()}));
  return suite;
}

Benchmark with_best_config(Benchmark benchmark, const db::Database* database,
                           DeviceFinder& devices) {
  const auto workload = kernels::open_workload(benchmark.origin.target, benchmark.origin.source,
                                               [](const std::string&) {});
  const DeviceInfo& device = device_for(benchmark.device, workload->preferences(), devices);
  workload->attach({device.properties});
  benchmark.workload = workload->name();
  benchmark.problem = workload->resolve(benchmark.problem, kernels::Need::sizes);
  if (database == nullptr || !benchmark.config.empty()) return benchmark;
  try {
    const db::Answer answer = db::find_best(
        *database, {benchmark.workload, {}, benchmark.problem, device.platform.model});
    if (answer.exact_device) benchmark.config = answer.verdict.winner.trial.config;
    return benchmark;
  } catch (const db::NoMatch&) {
    return benchmark;
  }
}

std::vector<Benchmark> campaign_benchmarks(const std::string& path, const db::Database* database,
                                           const Overrides& overrides, DeviceFinder& devices) {
  const CampaignFile file = read_campaign(path);
  std::vector<Benchmark> suite;
  for (const Entry& entry : file.entries) {
    if (db::is_recording(entry.target)) continue;
    DeviceRequest request = overridden(entry.device, overrides.device);
    if (request.name.empty() && file.devices.size() == 1) request.name = file.devices[0];
    const Origin origin = Origin{entry.target, entry.source, entry.options.over}.relative();
    for (const auto& [problem, weight] : entry.problems) {
      const Benchmark asked{"", origin,  problem,
                            {}, request, overrides.cache ? overrides.cache : entry.cache};
      suite.push_back(
          at_place(entry.place, [&] { return with_best_config(asked, database, devices); }));
    }
  }
  return suite;
}

}  // namespace warptune::tuner
