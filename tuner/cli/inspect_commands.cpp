// `devices` and `space`: what there is to run on, and to search.

#include <algorithm>

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "db/recording.hpp"
#include "reports/winner.hpp"
#include "tuner/cli/common.hpp"
#include "tuner/device/discovery.hpp"

namespace warptune::cli {
namespace {

int run_devices(const Arguments& arguments) {
  Json::Array devices;
  Json::Array unavailable;
  std::vector<std::vector<std::string>> rows = {
      {"device", "model", "units", "memory", "compiler", "timer"}};
  std::string problems;
  for (const tuner::Survey& survey : tuner::survey_backends()) {
    if (survey.devices.empty()) {
      unavailable.emplace_back(
          Json::Object{{"backend", survey.backend}, {"problem", survey.problem}});
      problems += fmt::format("{} cannot be used: {}\n", survey.backend, survey.problem);
    }
    for (const tuner::DeviceInfo& device : survey.devices) {
      const Platform& platform = device.platform;
      Json json = to_json(platform);
      json.add("name", device.name());
      json.add("driver", device.driver);
      json.add("cpu", device.cpu);
      json.add("properties", to_json(device.properties));
      json.add("limits", to_json(device.limits));
      if (!device.timer_problem.empty()) {
        json.add("problem", device.timer_problem);
        problems +=
            fmt::format("{} needs --timer events: {}\n", device.name(), device.timer_problem);
      }
      devices.push_back(json);
      rows.push_back({device.name(), platform.model + (device.cpu ? " (CPU)" : ""),
                      std::to_string(platform.multiprocessors),
                      fmt::format("{} MiB", platform.memory_bytes >> 20), platform.compiler,
                      platform.timer});
    }
  }
  print_result(arguments, Json::Object{{"devices", devices}, {"unavailable", unavailable}},
               (devices.empty() ? "" : reports::format_table(rows)) + problems);
  return exit_fine;
}

std::pair<std::string, Space> space_from(const Arguments& arguments) {
  if (db::is_recording(arguments.operand())) {
    const db::Recording recording = db::read_recording(arguments.operand());
    return {recording.workload, Space(fix(recording.space(), config_from(arguments)))};
  }
  const auto workload = workload_from(arguments);
  Limits limits = limits_from(arguments, {});
  if (arguments.has("device")) {
    const tuner::DeviceInfo device =
        tuner::choose_device(device_request_from(arguments), workload->preferences());
    workload->attach({device.properties});
    limits = device.limits;
  }
  const Problem problem = workload->resolve(problem_from(arguments), kernels::Need::nothing);
  const Config fixed = fixed_from(arguments, *workload);
  Space space(fix(workload->space(problem, limits), fixed));
  if (fixed.empty()) std::ranges::for_each(workload->remarks(space), note);
  return {workload->name(), std::move(space)};
}

int run_space(const Arguments& arguments) {
  const auto [name, space] = space_from(arguments);
  const Space::Count count = space.count();

  Json parameters = Json::Object{};
  std::vector<std::vector<std::string>> rows = {{"parameter", "default", "values"}};
  for (const Parameter& parameter : space.definition().parameters) {
    parameters.add(parameter.name, to_json(parameter.values));
    rows.push_back(
        {parameter.name, to_text(space.default_config().at(parameter.name)),
         join(map_to_vector(parameter.values, [](const Value& v) { return to_text(v); }))});
  }
  std::string text = reports::format_table(rows) + "\n";
  for (const Expr& constraint : space.definition().constraints)
    text += "  " + constraint.text() + "\n";
  text += count.exact ? fmt::format("\n{:.0f} valid configs\n", count.valid)
                      : fmt::format("\nabout {:.3g} valid configs\n", count.valid);
  print_result(arguments,
               Json::Object{{"workload", name},
                            {"valid", count.valid < 0x1p63 ? Json(static_cast<int64_t>(count.valid))
                                                           : Json(count.valid)},
                            {"exact", count.exact},
                            {"parameters", parameters},
                            {"constraints", to_json(space.definition().constraints)},
                            {"default", to_json(space.default_config())}},
               text);
  return exit_fine;
}

}  // namespace

Command devices_command() {
  return {
      "devices",          "", "List the devices, and what is missing for those that cannot be used",
      "warptune devices", {}, run_devices};
}

Command space_command() {
  Option device = device_option();
  device.help = "apply this device's limits (default: those of a CUDA GPU)";
  return {"space",
          "TARGET",
          "Show a target's parameters and constraints, and count its valid configs",
          "warptune space sort:u32",
          combine({{device, database_option()},
                   problem_options(),
                   config_options(),
                   source_options(),
                   schedule_options()}),
          run_space};
}

}  // namespace warptune::cli
