#pragma once

#include "tuner/device/protocol.hpp"
#include "tuner/run/options.hpp"

namespace warptune::tuner {

/// What a command line or a campaign asks of a device. What is empty is left to the workload's
/// file, and then to the device.
struct DeviceRequest {
  std::string name;
  std::string compiler;
  std::string architecture;
  std::string code;
  std::string timer;
  std::optional<int64_t> most_shared_bytes;
};

/// Finds a device that can run the workload.
DeviceInfo choose_device(const DeviceRequest& request, const kernels::Preferences& preferences);

/// `device` with its target, timer and limits as they are asked for.
DeviceInfo configure(DeviceInfo device, const DeviceRequest& request,
                     const kernels::Preferences& preferences);

/// Throws EnvironmentError if the device's timer cannot be used.
void require_timer(const DeviceInfo& device);

/// Fills in what `options` leaves open from what the workload's file says.
void apply_preferences(TuneOptions& options, const kernels::Preferences& preferences);

CacheState usual_cache(const DeviceInfo& device, const kernels::Preferences& preferences);

/// The lanes that suit a device on this machine.
size_t usual_jobs(const DeviceInfo& device);

}  // namespace warptune::tuner
