#pragma once

// Lets the host's C++ compiler build CUDA source, to run under the SIMT harness. It includes next
// to nothing, since each variant is compiled with it.

#include <stddef.h>

// NOLINTBEGIN(readability-identifier-naming): CUDA's names.
struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;
// NOLINTEND(readability-identifier-naming)

namespace simt {

/// Runs each block in turn, with a fiber for each thread. Warps and lanes take their turns in an
/// order that changes, and a warp runs alone from one barrier to the next, so races show.
void run(dim3 grid, dim3 block, void (*kernel)(void*), void* data);
/// Returns whether any thread of the block passed true.
bool barrier(bool vote = false);
/// Lets the other blocks run. Shared memory does not survive it.
void sleep();
/// Waits for all blocks. Shared memory does not survive it, since blocks take turns with theirs.
void cluster_barrier();
/// The bits that the lane whose number differs by `mask` passes.
unsigned long long shuffle_xor(unsigned long long bits, unsigned mask);

/// A recording stands for a capturing stream, a graph or an instance of one. It starts as a copy
/// of `original`, or empty.
void* new_recording(const void* original = nullptr);
void delete_recording(void* recording);
void replay(void* recording);
/// Runs the kernel, or adds it to `recording` with a copy of its data if there is one.
void submit(void* recording, dim3 grid, dim3 block, void (*kernel)(void*), void* data,
            size_t bytes);

/// The sizes of a kernel's parameters, and then zero.
extern const size_t* parameter_sizes;

/// Calls a kernel with its arguments as cuLaunchKernel takes them. Without any, it only sets
/// `parameter_sizes`.
template <typename... Parameters>
void call_packed(void (*kernel)(Parameters...), void** arguments) {
  static constexpr size_t sizes[] = {sizeof(Parameters)...,
                                     0};  // NOLINT: <array> is slow to parse.
  parameter_sizes = sizes;
  if (arguments == nullptr && sizeof...(Parameters) > 0) return;
  struct Unpack {
    Unpack(void (*kernel)(Parameters...), Parameters... values) { kernel(values...); }
  };
  // Braces evaluate from left to right.
  Unpack{kernel, *static_cast<Parameters*>(*arguments++)...};
}

/// What the doubles find under a name expression: a kernel's entry, or a variable.
struct Export {
  void (*entry)(void*);
  void* address;
  size_t bytes;
};

template <auto Pointer, typename... Parameters>
Export exported(void (* /*kernel*/)(Parameters...)) {
  return {[](void* arguments) { call_packed(Pointer, static_cast<void**>(arguments)); }, nullptr,
          0};
}

template <auto Pointer>
Export exported(...) {
  return {nullptr, Pointer, sizeof *Pointer};
}

/// Stands for `kernel<<<grid, block, ...>>>`.
template <typename... Parameters>
auto launcher(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t /*shared*/,
              void* stream) {
  return [=](Parameters... values) {
    auto body = [=] { kernel(values...); };
    submit(
        stream, grid, block, [](void* data) { (*static_cast<decltype(body)*>(data))(); }, &body,
        sizeof body);
  };
}

}  // namespace simt

#ifdef SIMT_KERNELS
#ifdef SIMT_MATH
#include <math.h>
#include <stdlib.h>
#endif

#define __global__
#define __device__
#define __host__
#define __shared__ static
#define __constant__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __cluster_dims__(...)

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};
struct alignas(16) ulonglong2 {
  unsigned long long x, y;
};

inline void __cluster_barrier_arrive() {}
inline void __cluster_barrier_wait() { simt::cluster_barrier(); }
template <typename T>
T atomicAdd(T* target, T amount) {
  const T before = *target;
  *target += amount;
  return before;
}
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline double __hiloint2double(unsigned high, unsigned low) {
  return __builtin_bit_cast(double, (unsigned long long)high << 32 | low);
}

inline void __syncthreads() { simt::barrier(); }
inline int __syncthreads_or(int vote) { return simt::barrier(vote != 0); }
inline void __threadfence() {}
inline void __nanosleep(unsigned /*ns*/) { simt::sleep(); }
inline float __fmul_rn(float a, float b) { return a * b; }
inline double __dmul_rn(double a, double b) { return a * b; }

template <typename T>
T __shfl_xor_sync(unsigned /*lanes*/, T value, unsigned mask) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = simt::shuffle_xor(bits, mask);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

template <typename T>
T min(T a, T b) {
  return b < a ? b : a;
}

template <typename T>
T max(T a, T b) {
  return a < b ? b : a;
}

// As much of the runtime API as emitted programs use. New memory is filled with NaNs.
enum cudaError_t { cudaSuccess, cudaErrorInvalidValue };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
using cudaStream_t = void*;
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t) { return "no error"; }

inline cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  *pointer = __builtin_memset(__builtin_malloc(bytes), 0xff, bytes);
  return cudaSuccess;
}

inline cudaError_t cudaFree(void* pointer) {
  __builtin_free(pointer);
  return cudaSuccess;
}

inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind) {
  __builtin_memcpy(to, from, bytes);
  return cudaSuccess;
}

using cudaGraph_t = void*;
using cudaGraphExec_t = void*;
enum { cudaStreamNonBlocking, cudaStreamCaptureModeThreadLocal };
inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  *stream = simt::new_recording();
  return cudaSuccess;
}
inline cudaError_t cudaStreamBeginCapture(cudaStream_t, int) { return cudaSuccess; }
inline cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = simt::new_recording(stream);
  return cudaSuccess;
}
inline cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* instance, cudaGraph_t graph,
                                                 int) {
  return cudaStreamEndCapture(graph, instance);
}
inline cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t) {
  simt::replay(instance);
  return cudaSuccess;
}
inline cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  simt::delete_recording(graph);
  return cudaSuccess;
}
#define cudaGraphExecDestroy cudaGraphDestroy
#define cudaStreamDestroy cudaGraphDestroy

// One multiprocessor, with room for three blocks.
enum { cudaDevAttrMultiProcessorCount, cudaLaunchAttributeCooperative };
struct cudaLaunchAttribute {
  int id;
  struct {
    int cooperative;
  } val;
};
struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  cudaStream_t stream;
  cudaLaunchAttribute* attrs;
  unsigned numAttrs;
};
inline cudaError_t cudaGetDevice(int* device) { return *device = 0, cudaSuccess; }
inline cudaError_t cudaDeviceGetAttribute(int* count, int, int) { return *count = 1, cudaSuccess; }
template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel, int, size_t) {
  return *blocks = 3, cudaSuccess;
}
template <typename Kernel, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* how, Kernel kernel, Arguments... values) {
  if (how->gridDim.x > 3) return cudaErrorInvalidValue;
  simt::launcher(kernel, how->gridDim, how->blockDim, 0, how->stream)(values...);
  return cudaSuccess;
}
#endif
