// MIG instances, which share a place on the bus. A planted library stands for the driver and NVML.

#include <dlfcn.h>

#include "tests/tuner/planted_libraries.hpp"
#include "tuner/worker/cuda/monitor.hpp"

namespace warptune::test {
namespace {

namespace cuda = tuner::cuda;

/// Devices 0 and 1 are instances of the GPU that is device 2. Only that has sensors.
constexpr std::string_view answers = R"(
  #include <string.h>
  static char whole, instance;
  int cuDeviceGet(int* device, int ordinal) { *device = ordinal; return 0; }
  int cuDeviceGetName(char* name, int room, int device) {
    return !strcpy(name, device < 2 ? "NVIDIA A100-SXM4-40GB MIG 1g.5gb" : "NVIDIA A100-SXM4-40GB");
  }
  int cuDeviceGetPCIBusId(char* id, int room, int device) { return !strcpy(id, "0000:3B:00.0"); }
  int cuDeviceGetUuid_v2(char* uuid, int device) {
    for (int i = 0; i < 16; ++i) uuid[i] = 16 * i + device;
    return 0;
  }
  int nvmlDeviceGetHandleByPciBusId_v2(char* id, char** device) { *device = &whole; return 0; }
  int nvmlDeviceGetHandleByUUID(char* uuid, char** device) { *device = &instance; return 0; }
  int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(char* part, char** device) {
    *device = &whole;
    return part != &instance;
  }
  int nvmlDeviceGetTemperature(char* device, int sensor, unsigned* celsius) {
    *celsius = 41;
    return device != &whole;
  }
  int nvmlDeviceGetComputeRunningProcesses_v3(char* device, unsigned* count, void* infos) {
    *count = device == &whole ? 7 : 1;
    return 7;
  })";

void load_planted_driver() {
  const Sandbox box;
  std::string source(answers);
#define SYMBOL_NAME(member, symbol, ...) #symbol,
  for (const std::string name : {WARPTUNE_DRIVER_API(SYMBOL_NAME) WARPTUNE_NVML_API(SYMBOL_NAME)}) {
    if (!contains(answers, name + "(")) source += "\nint " + name + "() { return 0; }";
  }
  for (const char* name : {"libcuda.so.1", "libnvidia-ml.so.1"})
    dlopen(plant_library(box, name, source).c_str(), RTLD_NOW);
}

TEST(Mig, EachInstanceIsACardOfItsOwn) {
  expect_in_new_process([] {
    load_planted_driver();
    const cuda::Driver driver;
    return cuda::card_name(driver, 0) == "MIG-00102030-4050-6070-8090-a0b0c0d0e0f0" &&
           cuda::card_name(driver, 1) == "MIG-01112131-4151-6171-8191-a1b1c1d1e1f1" &&
           cuda::card_name(driver, 2) == "0000:3B:00.0";
  });
}

TEST(Mig, AnInstanceHasItsOwnProcessesAndItsGpusSensors) {
  expect_in_new_process([] {
    load_planted_driver();
    const Conditions now = cuda::Monitor("MIG-0").conditions(true);
    return now.other_processes == 0 && now.celsius == 41 &&
           cuda::Monitor("0000:3B:00.0").conditions(true).other_processes == 6;
  });
}

TEST(Mig, AnInstanceMeasuresNoEnergy) {
  expect_in_new_process([] {
    load_planted_driver();
    return ::testing::Value([] { cuda::Monitor("MIG-0").energy_j(); },
                            ::testing::ThrowsMessage<EnvironmentError>(HasSubstr("MIG instance")));
  });
}

}  // namespace
}  // namespace warptune::test
