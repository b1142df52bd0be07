// Stands in for NVML.

#include "core/process.hpp"
#include "tests/support/cuda_double.hpp"

using namespace cuda_double;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* /*id*/, Handle* device) {
  return give(device, &watts);
}

/// The counter moves every 20 ms.
int nvmlDeviceGetTotalEnergyConsumption(Handle /*device*/, unsigned long long* millijoules) {
  static double joules = 0;
  static Clock::time_point metered = Clock::now();
  if (ms_since(metered) > 20) {
    joules += watts * ms_since(metered) / 1000;
    metered = Clock::now();
  }
  *millijoules = static_cast<unsigned long long>(joules * 1000);
  return fault("nvmlDeviceGetTotalEnergyConsumption");
}
}
// NOLINTEND(readability-identifier-naming)
