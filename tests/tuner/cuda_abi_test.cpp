// Holds our declarations of NVIDIA's interfaces against the Toolkit's headers.

#include <cuda.h>
#include <cupti.h>
#include <gtest/gtest.h>
#include <nvml.h>
#include <nvrtc.h>

#include "tuner/worker/cuda/nvml_api.hpp"

// The header renames this to its newest version. We call the first, which every driver has.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float*, CUevent, CUevent);  // NOLINT

namespace warptune::tuner::cuda {
namespace {

template <typename T>
constexpr std::tuple passing = {sizeof(T), std::is_pointer_v<T>, std::is_floating_point_v<T>};

/// Types that are passed alike: of one size, and both pointers to such, both reals or neither.
template <typename Ours, typename Theirs>
constexpr bool alike() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using Target = std::remove_pointer_t<Ours>;
    if constexpr (std::is_void_v<Target> || std::is_function_v<Target>) {
      return true;
    } else {
      return alike<Target, std::remove_pointer_t<Theirs>>();
    }
  } else {
    return passing<Ours> == passing<Theirs>;
  }
}

template <typename Ours, typename Theirs>
constexpr bool same_signature = false;
template <typename OurResult, typename... Ours, typename TheirResult, typename... Theirs>
  requires(sizeof...(Ours) == sizeof...(Theirs))
constexpr bool same_signature<OurResult(Ours...), TheirResult(Theirs...)> =
    // NOLINTNEXTLINE(misc-redundant-expression): the sides are equal only where the test passes.
    std::is_void_v<OurResult> == std::is_void_v<TheirResult> && (alike<Ours, Theirs>() && ...);

#define EXPANDED(symbol) #symbol
#define EXPECT_SIGNATURE(member, symbol, ...)                                   \
  EXPECT_TRUE((same_signature<int(__VA_ARGS__), decltype(symbol)>)) << #symbol; \
  EXPECT_STREQ(#symbol, EXPANDED(symbol)) << "the header has a newer version";

TEST(CudaAbi, FunctionsHaveTheHeadersSignatures) {
  WARPTUNE_DRIVER_API(EXPECT_SIGNATURE)
  WARPTUNE_NVRTC_API(EXPECT_SIGNATURE)
  WARPTUNE_CUPTI_API(EXPECT_SIGNATURE)
  EXPECT_TRUE((same_signature<std::remove_pointer_t<RequestBuffer>,
                              std::remove_pointer_t<CUpti_BuffersCallbackRequestFunc>>));
  EXPECT_TRUE((same_signature<std::remove_pointer_t<CompleteBuffer>,
                              std::remove_pointer_t<CUpti_BuffersCallbackCompleteFunc>>));
}

TEST(CudaAbi, ConstantsHaveTheHeadersValues) {
  const std::vector<std::pair<int, int>> pairs = {
      {attribute::threads_per_block, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
      {attribute::shared_bytes_per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK},
      {attribute::registers_per_block, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK},
      {attribute::multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
      {attribute::warp_size, CU_DEVICE_ATTRIBUTE_WARP_SIZE},
      {attribute::threads_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
      {attribute::shared_bytes_per_multiprocessor,
       CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
      {attribute::optional_shared_bytes_per_block,
       CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
      {attribute::most_dynamic_shared_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES},
      {stream::non_blocking, CU_STREAM_NON_BLOCKING},
      {stream::capture_thread_local, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL},
      {stream::value_at_least, CU_STREAM_WAIT_VALUE_GEQ},
      {stream::programmatic_serialization, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION},
      {host_memory::mapped, CU_MEMHOSTALLOC_DEVICEMAP},
      {activity::serial_kernel, CUPTI_ACTIVITY_KIND_KERNEL},
      {error::invalid_ptx, CUDA_ERROR_INVALID_PTX},
      {error::unsupported_ptx, CUDA_ERROR_UNSUPPORTED_PTX_VERSION},
      {activity::flush_forced, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED},
      {attribute::l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
      {attribute::major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
      {attribute::minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
      {error::invalid_value, CUDA_ERROR_INVALID_VALUE},
      {error::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY},
      {error::no_device, CUDA_ERROR_NO_DEVICE},
      {error::invalid_image, CUDA_ERROR_INVALID_IMAGE},
      {error::no_binary, CUDA_ERROR_NO_BINARY_FOR_GPU},
      {error::not_found, CUDA_ERROR_NOT_FOUND},
      {error::illegal_address, CUDA_ERROR_ILLEGAL_ADDRESS},
      {error::out_of_resources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES},
      {activity::concurrent_kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL},
      {activity::no_more_records, CUPTI_ERROR_MAX_LIMIT_REACHED}};
  for (const auto& [ours, theirs] : pairs) EXPECT_EQ(ours, theirs);
}

TEST(NvmlAbi, FunctionsHaveTheHeadersSignatures){
// The back end calls two functions that the header deprecates, since older drivers have no others.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    WARPTUNE_NVML_API(EXPECT_SIGNATURE)
#pragma GCC diagnostic pop
}

TEST(NvmlAbi, ConstantsHaveTheHeadersValues) {
  EXPECT_EQ(nvml::not_supported, NVML_ERROR_NOT_SUPPORTED);
  EXPECT_EQ(nvml::insufficient_size, NVML_ERROR_INSUFFICIENT_SIZE);
  EXPECT_EQ(nvml::sm_clock, NVML_CLOCK_SM);
  EXPECT_EQ(nvml::memory_clock, NVML_CLOCK_MEM);
  EXPECT_EQ(nvml::gpu_sensor, NVML_TEMPERATURE_GPU);
}

TEST(CudaAbi, LaunchConfigsHaveTheHeadersLayout) {
  EXPECT_EQ(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_EQ(offsetof(LaunchAttribute, value), offsetof(CUlaunchAttribute, value));
  EXPECT_EQ(offsetof(LaunchConfig, block), offsetof(CUlaunchConfig, blockDimX));
  EXPECT_EQ(offsetof(LaunchConfig, shared_bytes), offsetof(CUlaunchConfig, sharedMemBytes));
  EXPECT_EQ(offsetof(LaunchConfig, stream), offsetof(CUlaunchConfig, hStream));
  EXPECT_EQ(offsetof(LaunchConfig, attributes), offsetof(CUlaunchConfig, attrs));
  EXPECT_EQ(offsetof(LaunchConfig, attribute_count), offsetof(CUlaunchConfig, numAttrs));
}

template <typename Record>
void expect_layout() {
  EXPECT_EQ(offsetof(activity::KernelRecord, kind), offsetof(Record, kind));
  EXPECT_EQ(offsetof(activity::KernelRecord, start), offsetof(Record, start));
  EXPECT_EQ(offsetof(activity::KernelRecord, end), offsetof(Record, end));
  EXPECT_EQ(offsetof(activity::KernelRecord, name), offsetof(Record, name));
}

TEST(CudaAbi, KernelRecordsStartAlike) {
  expect_layout<CUpti_ActivityKernel9>();
  expect_layout<CUpti_ActivityKernel10>();
}

}  // namespace
}  // namespace warptune::tuner::cuda
