#pragma once

// The part of the driver, NVRTC and CUPTI interfaces that we call, so that building needs no
// Toolkit. tests/tuner/cuda_abi_test.cpp holds each entry against the Toolkit's headers.

#include <array>
#include <cstddef>
#include <cstdint>

#include "tuner/worker/cuda/library.hpp"

namespace warptune::tuner::cuda {

using Handle = void*;
using DevicePointer = unsigned long long;
using RequestBuffer = void (*)(uint8_t**, size_t*, size_t*);
using CompleteBuffer = void (*)(Handle, uint32_t, uint8_t*, size_t, size_t);

/// The one attribute of a launch that we set has an `int` for its value.
struct LaunchAttribute {
  int id;
  alignas(8) int value;
  std::array<char, 60> unused = {};
};

struct LaunchConfig {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  Handle stream;
  LaunchAttribute* attributes;
  unsigned attribute_count;
};

// X(member, symbol, parameter types...). Each returns an error code.
#define WARPTUNE_DRIVER_API(X)                                                                     \
  X(init, cuInit, unsigned)                                                                        \
  X(version, cuDriverGetVersion, int*)                                                             \
  X(error_name, cuGetErrorName, int, const char**)                                                 \
  X(device_count, cuDeviceGetCount, int*)                                                          \
  X(device, cuDeviceGet, int*, int)                                                                \
  X(device_name, cuDeviceGetName, char*, int, int)                                                 \
  X(device_memory, cuDeviceTotalMem_v2, size_t*, int)                                              \
  X(device_attribute, cuDeviceGetAttribute, int*, int, int)                                        \
  X(retain_context, cuDevicePrimaryCtxRetain, Handle*, int)                                        \
  X(set_context, cuCtxSetCurrent, Handle)                                                          \
  X(wait, cuStreamSynchronize, Handle)                                                             \
  X(load_module, cuModuleLoadData, Handle*, const void*)                                           \
  X(unload_module, cuModuleUnload, Handle)                                                         \
  X(function, cuModuleGetFunction, Handle*, Handle, const char*)                                   \
  X(set_function_attribute, cuFuncSetAttribute, Handle, int, int)                                  \
  X(global, cuModuleGetGlobal_v2, DevicePointer*, size_t*, Handle, const char*)                    \
  X(bus_id, cuDeviceGetPCIBusId, char*, int, int)                                                  \
  X(allocate, cuMemAlloc_v2, DevicePointer*, size_t)                                               \
  X(free, cuMemFree_v2, DevicePointer)                                                             \
  X(upload, cuMemcpyHtoD_v2, DevicePointer, const void*, size_t)                                   \
  X(download, cuMemcpyDtoH_v2, void*, DevicePointer, size_t)                                       \
  X(copy, cuMemcpyDtoD_v2, DevicePointer, DevicePointer, size_t)                                   \
  X(fill, cuMemsetD8_v2, DevicePointer, unsigned char, size_t)                                     \
  X(launch, cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,    \
    unsigned, Handle, void**, void**)                                                              \
  X(launch_with, cuLaunchKernelEx, const LaunchConfig*, Handle, void**, void**)                    \
  X(allocate_on_host, cuMemHostAlloc, void**, size_t, unsigned)                                    \
  X(free_on_host, cuMemFreeHost, void*)                                                            \
  X(device_address, cuMemHostGetDevicePointer_v2, DevicePointer*, void*, unsigned)                 \
  X(await_value, cuStreamWaitValue32_v2, Handle, DevicePointer, uint32_t, unsigned)                \
  X(launch_cooperative, cuLaunchCooperativeKernel, Handle, unsigned, unsigned, unsigned, unsigned, \
    unsigned, unsigned, unsigned, Handle, void**)                                                  \
  X(resident_blocks, cuOccupancyMaxActiveBlocksPerMultiprocessor, int*, Handle, int, size_t)       \
  X(create_stream, cuStreamCreate, Handle*, unsigned)                                              \
  X(destroy_stream, cuStreamDestroy_v2, Handle)                                                    \
  X(begin_capture, cuStreamBeginCapture_v2, Handle, int)                                           \
  X(end_capture, cuStreamEndCapture, Handle, Handle*)                                              \
  X(destroy_graph, cuGraphDestroy, Handle)                                                         \
  X(instantiate, cuGraphInstantiateWithFlags, Handle*, Handle, unsigned long long)                 \
  X(destroy_instance, cuGraphExecDestroy, Handle)                                                  \
  X(launch_graph, cuGraphLaunch, Handle, Handle)                                                   \
  X(create_event, cuEventCreate, Handle*, unsigned)                                                \
  X(destroy_event, cuEventDestroy_v2, Handle)                                                      \
  X(record_event, cuEventRecord, Handle, Handle)                                                   \
  X(elapsed, cuEventElapsedTime, float*, Handle, Handle)

#define WARPTUNE_NVRTC_API(X)                                                               \
  X(version, nvrtcVersion, int*, int*)                                                      \
  X(architecture_count, nvrtcGetNumSupportedArchs, int*)                                    \
  X(architectures, nvrtcGetSupportedArchs, int*)                                            \
  X(create, nvrtcCreateProgram, Handle*, const char*, const char*, int, const char* const*, \
    const char* const*)                                                                     \
  X(destroy, nvrtcDestroyProgram, Handle*)                                                  \
  X(compile, nvrtcCompileProgram, Handle, int, const char* const*)                          \
  X(log_size, nvrtcGetProgramLogSize, Handle, size_t*)                                      \
  X(log, nvrtcGetProgramLog, Handle, char*)                                                 \
  X(add_name, nvrtcAddNameExpression, Handle, const char*)                                  \
  X(lowered_name, nvrtcGetLoweredName, Handle, const char*, const char**)                   \
  X(ptx_size, nvrtcGetPTXSize, Handle, size_t*)                                             \
  X(ptx, nvrtcGetPTX, Handle, char*)                                                        \
  X(cubin_size, nvrtcGetCUBINSize, Handle, size_t*)                                         \
  X(cubin, nvrtcGetCUBIN, Handle, char*)

#define WARPTUNE_CUPTI_API(X)                                                               \
  X(result_text, cuptiGetResultString, int, const char**)                                   \
  X(subscribe, cuptiSubscribe, Handle*, void (*)(void*, int, uint32_t, const void*), void*) \
  X(register_callbacks, cuptiActivityRegisterCallbacks, RequestBuffer, CompleteBuffer)      \
  X(enable, cuptiActivityEnable, int)                                                       \
  X(disable, cuptiActivityDisable, int)                                                     \
  X(flush, cuptiActivityFlushAll, uint32_t)                                                 \
  X(next_record, cuptiActivityGetNextRecord, uint8_t*, size_t, void**)                      \
  X(dropped_records, cuptiActivityGetNumDroppedRecords, Handle, uint32_t, size_t*)

#define WARPTUNE_API_MEMBER(member, symbol, ...) \
  Function<int(__VA_ARGS__)> member{library, #symbol};

struct DriverApi {
  Library library;
  WARPTUNE_DRIVER_API(WARPTUNE_API_MEMBER)
};

struct NvrtcApi {
  Library library;
  WARPTUNE_NVRTC_API(WARPTUNE_API_MEMBER)
};

struct CuptiApi {
  Library library;
  WARPTUNE_CUPTI_API(WARPTUNE_API_MEMBER)
};

namespace attribute {
/// Of a function; the others are of a device.
constexpr int most_dynamic_shared_bytes = 8;
constexpr int warp_size = 10;
constexpr int threads_per_multiprocessor = 39;
constexpr int shared_bytes_per_multiprocessor = 81;
constexpr int optional_shared_bytes_per_block = 97;
constexpr int threads_per_block = 1;
constexpr int shared_bytes_per_block = 8;
constexpr int registers_per_block = 12;
constexpr int multiprocessors = 16;
constexpr int l2_bytes = 38;
constexpr int major = 75;
constexpr int minor = 76;
}  // namespace attribute

namespace stream {
constexpr unsigned non_blocking = 1;
constexpr int capture_thread_local = 1;
constexpr unsigned value_at_least = 0;
/// The attribute of a launch that may start before the one ahead of it ends.
constexpr int programmatic_serialization = 6;
}  // namespace stream

namespace host_memory {
constexpr unsigned mapped = 2;
}  // namespace host_memory

namespace error {
constexpr int invalid_value = 1;
constexpr int out_of_memory = 2;
constexpr int no_device = 100;
constexpr int invalid_image = 200;
constexpr int no_binary = 209;
constexpr int invalid_ptx = 218;
constexpr int unsupported_ptx = 222;
constexpr int not_found = 500;
constexpr int illegal_address = 700;
constexpr int out_of_resources = 701;
}  // namespace error

namespace activity {
constexpr int serial_kernel = 3;
constexpr int concurrent_kernel = 10;
constexpr int no_more_records = 12;
constexpr uint32_t flush_forced = 1;

/// The start of a kernel's record, which every version of the record shares.
struct KernelRecord {
  uint32_t kind;
  uint32_t unused[3];
  uint64_t start;
  uint64_t end;
  uint32_t further[18];
  const char* name;
};
}  // namespace activity

}  // namespace warptune::tuner::cuda
