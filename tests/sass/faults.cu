// Kernels with planted faults. The first argument names one; a second asks for the driver's API.

#include <cuda.h>
#include <cuda_pipeline.h>

#include <fstream>
#include <sstream>
#include <string>

#include "tests/sass/common.cuh"

#define PLANTED(name) extern "C" __global__ void name(int* p)

PLANTED(overrun) { p[threadIdx.x + 1] = 1; }
PLANTED(misaligned) { reinterpret_cast<int2*>(p + 1)[0] = {1, 2}; }
PLANTED(shared_overrun) {
  __shared__ int cells[64];
  cells[threadIdx.x + p[0] + 1] = 1;
  p[1] = cells[p[0]];
}
PLANTED(race) {
  __shared__ int cells[64];
  cells[threadIdx.x] = threadIdx.x;
  p[threadIdx.x] = cells[63 - threadIdx.x];
}
PLANTED(early_copy) {
  __shared__ int cells[64];
  __pipeline_memcpy_async(&cells[threadIdx.x], &p[threadIdx.x], 4);
  __pipeline_commit();
  __syncthreads();
  __pipeline_wait_prior(0);
  p[threadIdx.x] = cells[63 - threadIdx.x];
}
PLANTED(spin) {
  while (*(volatile int*)p == 0) {
  }
}
PLANTED(two_barriers) { asm volatile("barrier.sync %0, 64;" ::"r"(threadIdx.x / 32 + 1)); }
PLANTED(unknown_instruction) {
  asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1},{%0},{%1},{%0,%1};"
      : "+r"(p[0]), "+r"(p[1]));
}
PLANTED(unknown_modifier) { asm("prmt.b32.f4e %0, %0, %1, %1;" : "+r"(p[0]) : "r"(p[1])); }
PLANTED(trap) { __trap(); }

/// Prints what the launch, the wait and a later call return.
void through_driver(const char* name, const char* cubin) {
  std::ostringstream image;
  image << std::ifstream(cubin).rdbuf();
  CUmodule module;
  CUfunction function;
  CUdeviceptr memory;
  void* arguments[] = {&memory};
  CUcontext context;
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  cuModuleLoadData(&module, image.str().data());
  cuModuleGetFunction(&function, module, name);
  cuMemAlloc(&memory, 64 * sizeof(int));
  std::printf("%d ", cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
  std::printf("%d ", cuCtxSynchronize());
  std::printf("%d\n", cuMemAlloc(&memory, 1));
}

int main(int count, char** arguments) {
  const std::string name = arguments[1];
  if (count > 2) return through_driver(arguments[1], arguments[2]), 0;
  int* p = managed<int>(64);
#define OFFER(kernel) \
  if (name == #kernel) kernel<<<1, 64>>>(p)
  OFFER(overrun);
  OFFER(misaligned);
  OFFER(shared_overrun);
  OFFER(race);
  OFFER(early_copy);
  OFFER(spin);
  OFFER(two_barriers);
  OFFER(unknown_instruction);
  OFFER(unknown_modifier);
  OFFER(trap);
  if (name == "freed" && cudaFree(p) == cudaSuccess) overrun<<<1, 1>>>(p);
}
