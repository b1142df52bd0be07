#pragma once

// The part of NVML that we call. It only reads.

#include "tuner/worker/cuda/api.hpp"

namespace warptune::tuner::cuda {

#define WARPTUNE_NVML_API(X)                                                                  \
  X(init, nvmlInit_v2, void)                                                                  \
  X(device, nvmlDeviceGetHandleByPciBusId_v2, const char*, Handle*)                           \
  X(clock, nvmlDeviceGetClockInfo, Handle, int, unsigned*)                                    \
  X(temperature, nvmlDeviceGetTemperature, Handle, int, unsigned*)                            \
  X(throttle_reasons, nvmlDeviceGetCurrentClocksThrottleReasons, Handle, unsigned long long*) \
  X(processes, nvmlDeviceGetComputeRunningProcesses_v3, Handle, unsigned*, void*)             \
  X(energy, nvmlDeviceGetTotalEnergyConsumption, Handle, unsigned long long*)

struct NvmlApi {
  Library library;
  WARPTUNE_NVML_API(WARPTUNE_API_MEMBER)
};

#define WARPTUNE_NVML_MIG_API(X)                               \
  X(instance, nvmlDeviceGetHandleByUUID, const char*, Handle*) \
  X(parent, nvmlDeviceGetDeviceHandleFromMigDeviceHandle, Handle, Handle*)

/// These are looked up only for a MIG instance.
struct NvmlMigApi {
  Library library;
  WARPTUNE_NVML_MIG_API(WARPTUNE_API_MEMBER)
};

namespace nvml {
constexpr int not_supported = 3;
constexpr int insufficient_size = 7;
constexpr int sm_clock = 1;
constexpr int memory_clock = 2;
constexpr int gpu_sensor = 0;
}  // namespace nvml

}  // namespace warptune::tuner::cuda
