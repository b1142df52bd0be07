#include "tuner/worker/cuda/monitor.hpp"

#include <array>

#include "core/error.hpp"

namespace warptune::tuner::cuda {

template <typename Call, typename... Arguments>
void Monitor::require(const Call& call, Arguments... arguments) const {
  const int error = call(arguments...);
  if (error == nvml::not_supported)
    throw EnvironmentError("this GPU does not support {}", call.name());
  if (error != 0) throw EnvironmentError("{} failed with NVML error {}", call.name(), error);
}

std::string bus_id(const Driver& driver, int ordinal) {
  int device = 0;
  std::array<char, 32> bus = {};
  driver.require(driver.device, &device, ordinal);
  driver.require(driver.bus_id, bus.data(), static_cast<int>(bus.size()), device);
  return bus.data();
}

Monitor::Monitor(const std::string& bus) : api_{Library::of_driver("libnvidia-ml.so.1")} {
  require(api_.init);
  require(api_.device, bus.c_str(), &device_);
}

double Monitor::energy_j() const {
  unsigned long long millijoules = 0;
  require(api_.energy, device_, &millijoules);
  return static_cast<double>(millijoules) / 1000;
}

Conditions Monitor::conditions(bool own_context) const {
  const auto read = [&](const auto& call, int which) {
    unsigned value = 0;
    return call(device_, which, &value) == 0 ? int64_t{value} : -1;
  };
  Conditions now{read(api_.clock, nvml::sm_clock), read(api_.clock, nvml::memory_clock),
                 read(api_.temperature, nvml::gpu_sensor)};
  unsigned long long reasons = 0;
  api_.throttle_reasons(device_, &reasons);
  for (const auto& [bits, name] : {std::pair(0x4U, "power_cap"),
                                   {0x8U, "slowdown"},
                                   {0x60U, "thermal"},
                                   {0x80U, "power_brake"}}) {
    if ((reasons & bits) != 0) now.throttled.emplace_back(name);
  }
  // Processes are counted, since in a container NVML's ids for them are not ours.
  unsigned count = 0;
  if (const int error = api_.processes(device_, &count, nullptr);
      error == 0 || error == nvml::insufficient_size)
    now.other_processes = std::max<int64_t>(0, int64_t{count} - (own_context ? 1 : 0));
  return now;
}

}  // namespace warptune::tuner::cuda
