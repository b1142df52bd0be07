#pragma once

// The part of NVML that we call. It only reads.

#include "tuner/worker/cuda/api.hpp"

namespace warptune::tuner::cuda {

#define WARPTUNE_NVML_API(X)                                        \
  X(init, nvmlInit_v2, void)                                        \
  X(device, nvmlDeviceGetHandleByPciBusId_v2, const char*, Handle*) \
  X(energy, nvmlDeviceGetTotalEnergyConsumption, Handle, unsigned long long*)

struct NvmlApi {
  Library library;
  WARPTUNE_NVML_API(WARPTUNE_API_MEMBER)
};

namespace nvml {
constexpr int not_supported = 3;
}  // namespace nvml

}  // namespace warptune::tuner::cuda
