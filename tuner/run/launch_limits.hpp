#pragma once

#include "tuner/device/protocol.hpp"

namespace warptune::tuner {

/// Why a CUDA GPU with these properties would refuse a launch of `program`. Empty if nothing that
/// shows without running stands in the way.
std::string find_exceeded_limit(const Program& program, const Compiled& compiled,
                                const Properties& device);

}  // namespace warptune::tuner
