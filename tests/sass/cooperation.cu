// Threads and blocks that work together, variables, and the runtime's streams and graphs.

#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#include "tests/sass/common.cuh"

namespace groups = cooperative_groups;

struct Cells {
  int sum, least, most, locked, lock, swaps, shared_sum;
  unsigned bits_and, bits_or, bits_xor, up, down;
  unsigned long long wide;
  float single;
  double real;
  __half2 pair;
};

__global__ void atomics(Cells* cells) {
  __shared__ int sum;
  __shared__ float single;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x == 0) single = sum = 0;
  __syncthreads();
  atomicAdd(&cells->sum, i);
  atomicMin(&cells->least, 50 - i);
  atomicMax(&cells->most, i - 50);
  atomicAnd(&cells->bits_and, ~(1u << i % 8));
  atomicOr(&cells->bits_or, 1u << i % 12);
  atomicXor(&cells->bits_xor, i + 1);
  atomicInc(&cells->up, 6);
  atomicDec(&cells->down, 6);
  atomicAdd(&cells->wide, 1ull << 31);
  atomicAdd(&cells->real, 0.25);
  atomicAdd(&cells->pair, __half2(1, 2));
  atomicAdd(&cells->swaps, atomicCAS(&cells->swaps, -1, 0) >= 0);
  atomicAdd(&sum, 2);
  atomicAdd(&single, 0.5f);
  while (atomicCAS(&cells->lock, 0, 1) != 0) {
  }
  *(volatile int*)&cells->locked = *(volatile int*)&cells->locked + 1;
  atomicExch(&cells->lock, 0);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&cells->shared_sum, sum), atomicAdd(&cells->single, single);
}

void test_atomics() {
  Cells& c = *managed<Cells>(1);
  c.bits_and = 0xfff;
  atomics<<<2, 50>>>(&c);
  finish_kernels();
  EXPECT(c.sum == 4950 && c.least == -49 && c.most == 49 && c.swaps == 100 && c.locked == 100);
  EXPECT(c.bits_and == 0xf00 && c.bits_or == 0xfff && c.bits_xor == 100 && c.up == 2 &&
         c.down == 5);
  EXPECT(float(c.pair.x) == 100 && float(c.pair.y) == 200);
  EXPECT(c.wide == 100ull << 31 && c.single == 50 && c.real == 25 && c.shared_sum == 200);
}

__global__ void collectives(unsigned (*out)[64]) {
  const unsigned i = threadIdx.x, all = ~0u;
  out[0][i] = __shfl_up_sync(all, i, 3, 16) + 100 * __shfl_down_sync(all, i, 2, 8);
  out[1][i] = __shfl_xor_sync(all, i, 5) + 100 * __shfl_sync(all, i, 9, 4);
  out[2][i] = __ballot_sync(all, i % 4 == 0) ^ __match_any_sync(all, i / 8);
  out[3][i] =
      __reduce_add_sync(all, i) + __reduce_and_sync(all, i) + __reduce_min_sync(all, -int(i));
  out[4][i] = __syncthreads_count(i < 40) + 100 * __syncthreads_or(i == 63) +
              1000 * __syncthreads_and(i < 63);
  const unsigned half = i & 16 ? 0xffff0000 : 0xffff;
  out[5][i] = __ballot_sync(half, true) == half;
  __shared__ uint4 rows[2][8];
  asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(
                   unsigned(__cvta_generic_to_shared(&rows[i / 32][i % 8]))),
               "r"(i)
               : "memory");
  __syncwarp();
  out[6][i] = reinterpret_cast<unsigned*>(rows)[i];
}

void test_collectives() {
  const auto out = managed<unsigned[64]>(7);
  collectives<<<1, 64>>>(out);
  finish_kernels();
  for (unsigned i = 0; i < 64; ++i) {
    EXPECT(out[0][i] == (i % 16 < 3 ? i : i - 3) + 100 * (i % 8 < 6 ? i + 2 : i));
    EXPECT(out[6][i] == i);
    EXPECT(out[1][i] == (i ^ 5) + 100 * (i / 4 * 4 + 1));
    EXPECT(out[2][i] == (0x11111111u ^ 0xffu << i % 32 / 8 * 8));
    EXPECT(out[3][i] == (i < 32 ? 496 - 31 : 1520 + 32 - 63) && out[4][i] == 140 && out[5][i] == 1);
  }
}

__constant__ int weights[4];
__device__ int total = 5;
__device__ int* total_pointer = &total;

__device__ __noinline__ int pick(const int* values, int i) {
  switch (i % 7) {
    case 0: return values[3];
    case 1: return values[1] * 3;
    case 2: return values[values[2]];
    case 3: return values[i % 5] ^ 1;
    case 4: return values[0] - i;
    default: return 0;
  }
}

__global__ void variables() {
  int own[8];
  for (int i = 0; i < 8; ++i) own[i] = weights[(i + threadIdx.x) % 4];
  atomicAdd(total_pointer, pick(own, threadIdx.x));
}

void test_variables() {
  const int values[] = {1, 2, 3, 4};
  int result = 0;
  cudaMemcpyToSymbol(weights, values, sizeof values);
  variables<<<1, 6>>>();
  cudaMemcpyFromSymbol(&result, total, sizeof result);
  EXPECT(result == 5 + 4 + 9 + 4 + 2 - 3, "%d", result);
  EXPECT(cudaMemcpyToSymbol(weights, values, sizeof values, 4) == cudaErrorInvalidValue &&
         cudaGetLastError());
}

__global__ void rotate_in_grid(int* values) {
  const auto grid = groups::this_grid();
  for (int turn = 0; turn < 3; ++turn) {
    const int next = values[(grid.thread_rank() + 64) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = next;
    grid.sync();
  }
}

/// Each block waits for the one after it.
__global__ void chain(volatile int* links) {
  if (threadIdx.x == 0) {
    while (links[blockIdx.x + 1] == 0) {
    }
    links[blockIdx.x] = links[blockIdx.x + 1] + 1;
  }
}

__global__ void __cluster_dims__(3, 1, 1) rotate_in_cluster(int* values) {
  extern __shared__ int own[];
  const auto cluster = groups::this_cluster();
  own[threadIdx.x] = blockIdx.x;
  cluster.sync();
  values[blockIdx.x] =
      cluster.map_shared_rank(own, (cluster.block_rank() + 1) % cluster.num_blocks())[threadIdx.x] +
      100 * __clusterIdx().x;
  cluster.sync();
}

void test_blocks() {
  int* values = managed<int>(640);
  for (int i = 0; i < 640; ++i) values[i] = i;
  void* arguments[] = {&values};
  cudaLaunchCooperativeKernel(rotate_in_grid, 10, 64, arguments);
  finish_kernels();
  for (int i = 0; i < 640; ++i) EXPECT(values[i] == (i + 192) % 640);
  EXPECT(cudaLaunchCooperativeKernel(rotate_in_grid, 9999, 64, arguments) ==
             cudaErrorCooperativeLaunchTooLarge &&
         cudaGetLastError());
  rotate_in_cluster<<<9, 64, 256>>>(values);
  finish_kernels();
  for (int i = 0; i < 9; ++i) EXPECT(values[i] == i / 3 * 3 + (i + 1) % 3 + 100 * (i / 3));
  int* links = managed<int>(21);
  links[20] = 1;
  chain<<<20, 32>>>(links);
  finish_kernels();
  EXPECT(links[0] == 21);
}

__global__ void staged(int4* values, int* seen) {
  __shared__ int4 stages[2];
  volatile int *older = &stages[0].x, *newer = &stages[1].x;
  *older = -1;
  *newer = -1;
  __pipeline_memcpy_async(&stages[0], &values[0], 16);
  __pipeline_commit();
  __pipeline_memcpy_async(&stages[1], &values[1], 16, 8);
  __pipeline_commit();
  seen[0] = *older;
  __pipeline_wait_prior(1);
  seen[1] = *older;
  seen[2] = *newer;
  __pipeline_wait_prior(0);
  seen[3] = newer[1];
  seen[4] = newer[2];
}

void test_staging() {
  int *values = managed<int>(8), *seen = managed<int>(5);
  for (int i = 0; i < 8; ++i) values[i] = 10 + i;
  staged<<<1, 1>>>(reinterpret_cast<int4*>(values), seen);
  finish_kernels();
  EXPECT(seen[0] == -1 && seen[1] == 10 && seen[2] == -1 && seen[3] == 15 && seen[4] == 0);
}

__global__ void increment(int* value) { ++*value; }

void test_graphs() {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaEvent_t events[3];
  int *value, *pinned;
  cudaStreamCreate(&stream);
  for (cudaEvent_t& event : events) cudaEventCreate(&event);
  cudaMallocAsync(&value, sizeof(int), stream);
  cudaMallocHost(&pinned, sizeof(int));
  cudaMemsetAsync(value, 0, sizeof(int), stream);
  const auto enqueue = [&] {
    for (int i = 0; i < 10; ++i) increment<<<1, 1, 0, stream>>>(value);
  };
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  enqueue();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&instance, graph, 0);
  cudaEventRecord(events[0], stream);
  enqueue();
  cudaEventRecord(events[1], stream);
  cudaGraphLaunch(instance, stream);
  cudaEventRecord(events[2], stream);
  cudaGraphLaunch(instance, stream);
  cudaMemcpyAsync(pinned, value, sizeof(int), cudaMemcpyDeviceToHost, stream);
  finish_kernels();
  float plain = 0, replayed = 0;
  cudaEventElapsedTime(&plain, events[0], events[1]);
  cudaEventElapsedTime(&replayed, events[1], events[2]);
  EXPECT(cudaMemcpy(value, events, 8, cudaMemcpyHostToDevice) == cudaErrorInvalidValue &&
         cudaGetLastError());
  EXPECT(*pinned == 30 && replayed > 0 && replayed < plain);
  const auto type_of = [](void* pointer) {
    cudaPointerAttributes attributes;
    cudaPointerGetAttributes(&attributes, pointer);
    return attributes.type;
  };
  EXPECT(type_of(value) == cudaMemoryTypeDevice && type_of(pinned) == cudaMemoryTypeHost &&
         type_of(&plain) == cudaMemoryTypeUnregistered);
}

int main() {
  test_atomics();
  test_collectives();
  test_variables();
  test_blocks();
  test_staging();
  test_graphs();
  return failures != 0;
}
