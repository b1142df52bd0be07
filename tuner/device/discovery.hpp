#pragma once

#include <string>
#include <vector>

#include "tuner/device/protocol.hpp"

namespace warptune::tuner {

/// Asks a worker about each back end, so that no driver is ever loaded into this process.
std::vector<Survey> survey_backends();

/// Every device of a back end, or just the one that `backend:N` names. With an empty `name`, every
/// one of the best back end.
std::vector<DeviceInfo> find_devices(const std::string& name);

/// The device that `backend[:N]` names. With an empty `name`, the best one present: a CUDA GPU,
/// else another GPU, else a CPU. CUDA uses NVRTC unless `compiler` is nvcc.
DeviceInfo find_device(const std::string& name, const std::string& compiler = "");

/// `device`, which need not be present, with the name and version of its CUDA `compiler`. Loads no
/// driver. Throws EnvironmentError, with what to install, unless that can compile for the device.
DeviceInfo with_compiler(DeviceInfo device, const std::string& compiler);

}  // namespace warptune::tuner
