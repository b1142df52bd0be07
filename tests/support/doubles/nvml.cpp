// Stands in for NVML. CUDA_DOUBLE_FAULT may be `throttle:BITS` or `other_processes:N`.

#include "core/process.hpp"
#include "tests/support/doubles/doubles.hpp"

using namespace doubles;

// NOLINTBEGIN(readability-identifier-naming)
WARPTUNE_NVML_API(DECLARE)
extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* /*id*/, Handle* device) {
  return give(device, device);
}

int nvmlDeviceGetClockInfo(Handle /*device*/, int which, unsigned* mhz) {
  return give(mhz, which == nvml::sm_clock ? 1980 : 2619);
}
int nvmlDeviceGetTemperature(Handle /*device*/, int /*sensor*/, unsigned* celsius) {
  return give(celsius, 41);
}
int nvmlDeviceGetCurrentClocksThrottleReasons(Handle /*device*/, unsigned long long* reasons) {
  return give(reasons, fault("throttle"));
}
int nvmlDeviceGetComputeRunningProcesses_v3(Handle /*device*/, unsigned* count, void* /*infos*/) {
  return give(count, 1 + fault("other_processes")) + nvml::insufficient_size;
}

/// The device draws a watt for each thread of the latest block. The counter moves every 20 ms.
int nvmlDeviceGetTotalEnergyConsumption(Handle /*device*/, unsigned long long* millijoules) {
  static double joules = 0;
  static Clock::time_point metered = Clock::now();
  if (ms_since(metered) > 20) {
    joules += latest_threads() * ms_since(metered) / 1000;
    metered = Clock::now();
  }
  *millijoules = static_cast<unsigned long long>(joules * 1000);
  return fault("nvmlDeviceGetTotalEnergyConsumption");
}
}
// NOLINTEND(readability-identifier-naming)
