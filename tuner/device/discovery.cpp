#include "tuner/device/discovery.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "tuner/device/worker_process.hpp"

namespace warptune::tuner {
namespace {

constexpr Seconds survey_limit{120};

std::vector<std::string> backends() { return {"cuda", "opencl", "vulkan"}; }

Survey ask_worker(const Request& request) {
  const Reply reply = WorkerProcess().ask(request, survey_limit);
  return reply.status == Status::ok ? reply.survey
                                    : Survey{request.device.platform.backend, {}, reply.log};
}

Survey survey(const std::string& backend, const std::string& compiler = "") {
  Request request;
  request.device.platform.backend = backend;
  request.device.platform.compiler = compiler;
  return ask_worker(request);
}

const DeviceInfo& best_of(const std::vector<DeviceInfo>& devices) {
  return *std::ranges::min_element(devices, {}, &DeviceInfo::cpu);
}

DeviceInfo best_device(const std::string& compiler) {
  std::vector<DeviceInfo> devices;
  std::string problems;
  for (const std::string& backend : backends()) {
    const Survey found = survey(backend, compiler);
    append(devices, found.devices);
    if (!devices.empty() && !best_of(devices).cpu) break;
    problems += fmt::format("\n  {}: {}", backend, found.problem);
  }
  if (devices.empty()) throw EnvironmentError("no device can be used:{}", problems);
  return best_of(devices);
}

}  // namespace

std::vector<Survey> survey_backends() {
  return map_to_vector(backends(), [](const std::string& backend) { return survey(backend); });
}

DeviceInfo find_device(const std::string& name, const std::string& compiler) {
  if (name.empty()) return best_device(compiler);
  const size_t colon = name.find(':');
  const std::string backend = name.substr(0, colon);
  const Value ordinal = parse_value(colon == std::string::npos ? "0" : name.substr(colon + 1));
  if (std::ranges::count(backends(), backend) == 0 || !std::holds_alternative<int64_t>(ordinal)) {
    throw InputError(
        "--device: unknown device '{}'; name a back end ({}), or one of its devices, "
        "as in cuda:1",
        name, join(backends()));
  }
  const Survey found = survey(backend, compiler);
  if (found.devices.empty()) throw EnvironmentError("--device {}: {}", name, found.problem);
  if (colon == std::string::npos) return best_of(found.devices);
  const auto device =
      std::ranges::find(found.devices, std::get<int64_t>(ordinal), &DeviceInfo::ordinal);
  if (device == found.devices.end()) {
    throw EnvironmentError("--device {}: no such device; there is {}", name,
                           join(map_to_vector(found.devices, std::mem_fn(&DeviceInfo::name))));
  }
  return *device;
}

std::vector<DeviceInfo> find_devices(const std::string& name) {
  const DeviceInfo best = find_device(name);
  if (contains(name, ":")) return {best};
  std::vector<DeviceInfo> devices = survey(best.platform.backend).devices;
  std::erase_if(devices, [&](const DeviceInfo& device) { return device.cpu != best.cpu; });
  return devices;
}

DeviceInfo with_compiler(DeviceInfo device, const std::string& compiler) {
  device.platform.compiler = compiler;
  const Survey found = ask_worker({Task::find_compiler, device});
  if (found.devices.empty()) throw EnvironmentError("{}", found.problem);
  return found.devices[0];
}

}  // namespace warptune::tuner
