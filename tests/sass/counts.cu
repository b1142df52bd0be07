// Kernels whose counts follow from their text. The argument is the number of blocks.

#include <dlfcn.h>

#include "tests/sass/common.cuh"

__global__ void saxpy(const float* x, float* y, int stride) {
  const size_t i = (size_t{blockIdx.x} * blockDim.x + threadIdx.x) * stride;
  y[i] += 2.5f * x[i];
}

__global__ void banks(float* out, int stride) {
  __shared__ float cells[32 * 32];
  cells[threadIdx.x * stride] = 1;
  __syncthreads();
  *out = cells[(threadIdx.x ^ 1) * stride];
}

__global__ void endless(float* out, long turns) {
  for (long turn = 0; turn < turns; ++turn) *out = *out * 3 + 1;
}

int main(int, char** arguments) {
  const auto mark = reinterpret_cast<void (*)(const char*)>(dlsym(RTLD_DEFAULT, "sass_mark"));
  const size_t blocks = std::atol(arguments[1]);
  float *x, *y, host[100] = {};
  cudaMalloc(&x, blocks * 256 * sizeof(float));
  cudaMalloc(&y, blocks * 256 * sizeof(float));
  cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(y, 0, sizeof host);
  mark("set-up");
  for (int i = 0; i < 20; ++i) saxpy<<<blocks, 256>>>(x, y, 1);
  mark("dense");
  saxpy<<<1, 32>>>(x, y, 8);
  mark("strided");
  banks<<<1, 32>>>(y, 4);
  mark("banks");
  endless<<<1, 1>>>(y, blocks * blocks);
  cudaMemcpy(host, y, 8, cudaMemcpyDeviceToHost);
  cudaFree(x);
  finish_kernels();
  return failures != 0;
}
