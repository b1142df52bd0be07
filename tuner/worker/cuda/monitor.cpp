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

}  // namespace warptune::tuner::cuda
