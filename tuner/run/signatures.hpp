#pragma once

#include "tuner/device/protocol.hpp"

namespace warptune::tuner {

/// Describes the first argument of a user's `program` that does not fit what the compiler says its
/// kernel takes. Empty if all fit.
std::string find_misfit(const Program& program, const Compiled& compiled);

}  // namespace warptune::tuner
