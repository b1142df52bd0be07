// A CUDA program that launches its own kernels. It exits with 1 if their sum is wrong.
#include <cstdlib>
#include <cub/block/block_reduce.cuh>

__global__ void fill(int* values, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] = i % 3;
}

__global__ void block_sums(const int* values, int n, int* total) {
  using Reduce = cub::BlockReduce<int, THREADS, cub::ALGORITHM>;
  __shared__ Reduce::TempStorage storage;
  int items[ITEMS];
  for (int k = 0; k < ITEMS; ++k) {
    const int i = (blockIdx.x * ITEMS + k) * THREADS + threadIdx.x;
    items[k] = i < n ? values[i] : 0;
  }
  const int sum = Reduce(storage).Sum(items);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

int main(int argc, char** argv) {
  const int n = std::atoi(argv[argc - 1]);
  int* values = nullptr;
  int total = -1;
  cudaMalloc(&values, sizeof(int) * (n + 1));
  cudaMemset(values + n, 0, sizeof(int));
  fill<<<(n + 255) / 256, 256>>>(values, n);
  block_sums<<<(n + THREADS * ITEMS - 1) / (THREADS * ITEMS), THREADS>>>(values, n, values + n);
  cudaMemcpy(&total, values + n, sizeof total, cudaMemcpyDeviceToHost);
  return total == n / 3 * 3 + n % 3 / 2 ? 0 : 1;
}
