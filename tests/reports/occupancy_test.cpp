// Holds our occupancy, and our limits for each architecture, against NVIDIA's calculator.

#include "reports/occupancy.hpp"

#include <cuda_occupancy.h>
#include <gtest/gtest.h>

#include "core/random.hpp"
#include "tuner/device/architectures.hpp"

namespace warptune::reports {
namespace {

/// NVIDIA's blocks for each multiprocessor, or -1 if its calculator refuses the device.
int nvidias_blocks(const Properties& device, int threads, int registers, size_t shared) {
  const auto get = [&](const char* name) { return static_cast<int>(device.at(name)); };
  cudaOccDeviceProp gpu;
  gpu.computeMajor = get("architecture") / 10;
  gpu.computeMinor = get("architecture") % 10;
  gpu.maxThreadsPerBlock = get("threads_per_block");
  gpu.maxThreadsPerMultiprocessor = get("threads_per_multiprocessor");
  gpu.regsPerBlock = get("registers_per_block");
  gpu.regsPerMultiprocessor = 65536;
  gpu.warpSize = get("warp_size");
  gpu.sharedMemPerBlock = Limits().shared_bytes;
  gpu.sharedMemPerMultiprocessor = get("shared_bytes_per_multiprocessor");
  gpu.sharedMemPerBlockOptin = get("shared_bytes");
  gpu.reservedSharedMemPerBlock = gpu.computeMajor >= 8 ? 1024 : 0;
  gpu.numSms = 1;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = gpu.maxThreadsPerBlock;
  kernel.numRegs = registers;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = shared;
  kernel.numBlockBarriers = 1;
  const cudaOccDeviceState state;
  cudaOccResult result = {};
  return cudaOccMaxActiveBlocksPerMultiprocessor(&result, &gpu, &kernel, &state, threads, shared) ==
                 CUDA_OCC_SUCCESS
             ? result.activeBlocksPerMultiprocessor
             : -1;
}

TEST(Occupancy, AgreesWithNvidiasCalculatorOnEveryArchitecture) {
  Random random(1);
  // Small values are drawn as often as large ones, so that each limit gets its turn.
  const auto up_to = [&](double most) {
    return static_cast<int>(std::pow(most + 1, random.fraction()));
  };
  for (const std::string& name : tuner::known_architectures()) {
    const Properties device = tuner::cuda_architecture(name).properties;
    // The calculator of CUDA 13.0 is older than this architecture.
    if (device.at("architecture") == 107 && nvidias_blocks(device, 1, 1, 0) < 0) continue;
    for (int draw = 0; draw < 5000; ++draw) {
      const int threads = up_to(1024);
      const int registers = up_to(255);
      const int shared = up_to(300'000) - 1;
      ASSERT_EQ(
          occupancy_of({"k", {threads, 1, 1}, shared}, {"k", registers, 0, 0}, device)->blocks,
          nvidias_blocks(device, threads, registers, shared))
          << name << ": " << threads << " threads, " << registers << " registers, " << shared
          << " bytes";
    }
  }
}

TEST(Occupancy, NamesWhatRunsOut) {
  const Properties device = tuner::cuda_architecture("sm_80").properties;
  const auto found = [&](int64_t threads, int64_t registers, int64_t shared) {
    const Occupancy occupancy =
        *occupancy_of({"k", {threads, 1, 1}}, {"k", registers, 0, shared}, device);
    return std::to_string(occupancy.percent) + "% " + name_of(occupancy.limited_by);
  };
  EXPECT_EQ(found(768, 16, 0), "75% warps");
  EXPECT_EQ(found(32, 16, 0), "50% blocks");
  EXPECT_EQ(found(256, 128, 0), "25% registers");
  EXPECT_EQ(found(256, 16, 41984), "37% shared_memory");
  EXPECT_FALSE(occupancy_of({"k"}, {"k", 16}, {{"threads_per_block", 256}}));
}

}  // namespace
}  // namespace warptune::reports
