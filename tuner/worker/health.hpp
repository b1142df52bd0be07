#pragma once

#include "tuner/worker/executor.hpp"

namespace warptune::tuner {

/// Runs a known-good kernel. Throws unless it gives the right result.
void prove_device(const DeviceInfo& device);

/// What the GPU's sensors show now; nothing where there are none to read.
std::optional<Conditions> read_conditions(const DeviceInfo& device, bool own_context);

}  // namespace warptune::tuner
