#pragma once

// CUDA's architectures, for compiling where there is no GPU to ask.

#include "tuner/device/protocol.hpp"

namespace warptune::tuner {

/// The 90 of `sm_90a` or `compute_90`.
inline int architecture_number(const std::string& target) {
  return std::stoi(target.substr(target.find('_') + 1));
}

/// Every target that `cuda_architecture` takes, such as sm_80 and sm_90a.
std::vector<std::string> known_architectures();

/// A device that can only compile, with the limits of all GPUs of the architecture `name`, such as
/// sm_90a, compute_80 or 8.6. Throws InputError, with the known ones, for any other.
DeviceInfo cuda_architecture(const std::string& name);

/// Throws as `cuda_architecture` does, unless `name` may be that of a GPU newer than all we know.
void reject_impossible_architecture(const std::string& name);

/// The properties that differ between GPUs of one architecture. `cuda_architecture` gives an
/// H100's.
Properties assumed_properties();

}  // namespace warptune::tuner
