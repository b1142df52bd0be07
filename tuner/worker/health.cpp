#include "tuner/worker/health.hpp"

#include "core/error.hpp"
#include "tuner/worker/cuda/monitor.hpp"

namespace warptune::tuner {

void prove_device(const DeviceInfo& device) {
  const std::unique_ptr<Backend> backend = open_backend(device);
  std::string bytes = "a known-good kernel turns this round";
  const auto source = backend->allocate(bytes.size(), 0);
  const auto target = backend->allocate(bytes.size(), 0);
  source->write(0, bytes);
  Inspector(*backend, device.language).write_complement(*target, *source, bytes.size());
  std::string result(bytes.size(), '\0');
  target->read(0, result);
  for (char& byte : bytes) byte = static_cast<char>(~byte);
  if (result != bytes) throw EnvironmentError("a known-good kernel gave a wrong result");
}

std::optional<Conditions> read_conditions(const DeviceInfo& device, bool own_context) {
  static const std::optional<cuda::Monitor> monitor = [&]() -> std::optional<cuda::Monitor> {
    try {
      return device.card.empty() ? std::nullopt : std::optional(cuda::Monitor(device.card));
    } catch (const EnvironmentError&) {
      return std::nullopt;
    }
  }();
  return monitor ? std::optional(monitor->conditions(own_context)) : std::nullopt;
}

}  // namespace warptune::tuner
