// The rules of the driver that the stand-in holds a program to, and its queue of work.

#include <cuda.h>

#include <thread>

#include "tests/sass/common.cuh"

constexpr const char* ptx = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry answer(.param .u64 out) {
  .reg .u64 address;
  ld.param.u64 address, [out];
  st.u32 [address], 42;
  ret;
})";

__global__ void hold(volatile int* flag) {
  while (*flag == 0) {
  }
  *flag = 2;
}

/// This comes first, since any call of the runtime makes a context current.
void work_needs_a_context() {
  CUdeviceptr memory;
  CUcontext context;
  EXPECT(cuInit(0) == CUDA_SUCCESS);
  EXPECT(cuMemAlloc(&memory, 4) == CUDA_ERROR_INVALID_CONTEXT);
  EXPECT(cuDevicePrimaryCtxRetain(&context, 0) == CUDA_SUCCESS);
  EXPECT(cuCtxSetCurrent(context) == CUDA_SUCCESS);
  EXPECT(cuMemAlloc(&memory, 4) == CUDA_SUCCESS);
}

void a_capture_forbids_allocation() {
  CUstream stream;
  CUgraph graph;
  CUdeviceptr memory;
  cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
  cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  EXPECT(cuMemAlloc(&memory, 4) == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  cuStreamEndCapture(stream, &graph);
  EXPECT(cuMemAlloc(&memory, 4) == CUDA_SUCCESS);
}

void ptx_is_compiled_when_it_is_loaded() {
  CUmodule module;
  CUfunction function;
  int* out = managed<int>(1);
  void* arguments[] = {&out};
  EXPECT(cuModuleLoadData(&module, ptx) == CUDA_SUCCESS);
  EXPECT(cuModuleGetFunction(&function, module, "answer") == CUDA_SUCCESS);
  cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  finish_kernels();
  EXPECT(*out == 42);
}

/// So a kernel may wait for the host, and a host that does not wait sees no results.
void work_runs_only_when_the_host_waits() {
  int* flag = managed<int>(1);
  cudaEvent_t start, end;
  float ms = 0;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  cudaEventRecord(start);
  hold<<<1, 1>>>(flag);
  cudaEventRecord(end);
  EXPECT(cuEventElapsedTime(&ms, start, end) == CUDA_ERROR_NOT_READY);
  *flag = 1;
  finish_kernels();
  EXPECT(*flag == 2);
  EXPECT(cuEventElapsedTime(&ms, start, end) == CUDA_SUCCESS && ms > 0);
}

/// This comes last, since the fault that it plants spoils the device.
void a_stream_waits_for_a_value() {
  uint32_t* word;
  CUdeviceptr address;
  cuMemHostAlloc(reinterpret_cast<void**>(&word), sizeof *word, CU_MEMHOSTALLOC_DEVICEMAP);
  cuMemHostGetDevicePointer(&address, word, 0);
  EXPECT(cuStreamWaitValue32(nullptr, address, 1, CU_STREAM_WAIT_VALUE_GEQ) == CUDA_SUCCESS);
  std::thread opener([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    *word = 2;
  });
  EXPECT(cuCtxSynchronize() == CUDA_SUCCESS);
  opener.join();
  cuStreamWaitValue32(nullptr, address, 3, CU_STREAM_WAIT_VALUE_GEQ);
  EXPECT(cuCtxSynchronize() == CUDA_ERROR_LAUNCH_TIMEOUT);
}

int main() {
  work_needs_a_context();
  a_capture_forbids_allocation();
  ptx_is_compiled_when_it_is_loaded();
  work_runs_only_when_the_host_waits();
  a_stream_waits_for_a_value();
  return failures != 0;
}
