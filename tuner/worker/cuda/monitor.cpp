#include "tuner/worker/cuda/monitor.hpp"

#include <array>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::tuner::cuda {
namespace {

constexpr std::string_view mig_prefix = "MIG-";

/// Spells the UUID as NVML does.
std::string instance_name(const Driver& driver, int device) {
  // The first version of this call would give the whole GPU's.
  const Function<int(void*, int)> get_uuid(driver.library, "cuDeviceGetUuid_v2");
  std::array<unsigned char, 16> uuid = {};
  driver.require(get_uuid, uuid.data(), device);
  std::string name(mig_prefix);
  for (size_t i = 0; i < uuid.size(); ++i)
    name += fmt::format("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", uuid[i]);
  return name;
}

}  // namespace

template <typename Call, typename... Arguments>
void Monitor::require(const Call& call, Arguments... arguments) const {
  const int error = call(arguments...);
  if (error == nvml::not_supported)
    throw EnvironmentError("this GPU does not support {}", call.name());
  if (error != 0) throw EnvironmentError("{} failed with NVML error {}", call.name(), error);
}

std::string card_name(const Driver& driver, int ordinal) {
  int device = 0;
  std::array<char, 256> text = {};
  driver.require(driver.device, &device, ordinal);
  driver.require(driver.device_name, text.data(), static_cast<int>(text.size() - 1), device);
  // An instance is named as in "NVIDIA A100-SXM4-40GB MIG 1g.5gb".
  if (contains(text.data(), " MIG ")) return instance_name(driver, device);
  driver.require(driver.bus_id, text.data(), static_cast<int>(text.size() - 1), device);
  return text.data();
}

Monitor::Monitor(const std::string& card) : api_{Library::of_driver("libnvidia-ml.so.1")} {
  require(api_.init);
  if (!card.starts_with(mig_prefix)) {
    require(api_.device, card.c_str(), &device_);
    return;
  }
  const NvmlMigApi mig{api_.library};
  require(mig.instance, card.c_str(), &instance_);
  require(mig.parent, instance_, &device_);
}

double Monitor::energy_j() const {
  if (instance_ != nullptr)
    throw EnvironmentError("a MIG instance shares its GPU's energy counter with the others");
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
  if (const int error = api_.processes(instance_ != nullptr ? instance_ : device_, &count, nullptr);
      error == 0 || error == nvml::insufficient_size)
    now.other_processes = std::max<int64_t>(0, int64_t{count} - (own_context ? 1 : 0));
  return now;
}

}  // namespace warptune::tuner::cuda
