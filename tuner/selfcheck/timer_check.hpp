#pragma once

#include "tuner/device/protocol.hpp"

namespace warptune::tuner {

/// Times kernels of known shapes with a CUDA device's default timer, and with plain events in a
/// process that never loads CUPTI. Prints both, and returns whether they agree. `quick` shrinks
/// every shape.
bool check_timer(const DeviceInfo& device, bool quick);

}  // namespace warptune::tuner
