// A block's place in the grid that one part of a cooperative kernel gets.
struct wt_place {
  unsigned size[3], block[3];
  bool busy;
};

// The grid is cut down to the blocks that there are, each of which then takes several tiles.
template <typename T>
static __device__ __forceinline__ wt_place wt_locate(const T (&wanted)[3]) {
  wt_place place;
  unsigned room = gridDim.x, rest = blockIdx.x;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    place.size[axis] = wanted[axis] < (T)room ? (unsigned)wanted[axis] : room;
    place.block[axis] = rest % place.size[axis];
    room /= place.size[axis];
    rest /= place.size[axis];
  }
  place.busy = rest == 0;
  return place;
}

// A barrier of the block that its threads may reach in different places. Returns whether any of
// them passed true.
__device__ inline bool wt_meet(bool done) {
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ < 2
  // These releases crash on barrier.red.
  __shared__ volatile unsigned any;
  any = 0;
  __barrier_sync(0);
  if (done) any = 1;
  __barrier_sync(0);
  const bool result = any != 0;
  __barrier_sync(0);
  return result;
#elif __CUDA_ARCH__ >= 700
  unsigned any;
  asm volatile(
      "{ .reg .pred p, q; setp.ne.u32 p, %1, 0; barrier.red.or.pred q, 0, p; "
      "selp.u32 %0, 1, 0, q; }"
      : "=r"(any)
      : "r"((unsigned)done)
      : "memory");
  return any != 0;
#else
  return __syncthreads_or(done) != 0;
#endif
}

static __device__ unsigned wt_arrivals;

// Waits for all blocks. Together they add 2^31 to the count, so the last one flips its top bit.
static __device__ inline void wt_await_grid() {
  __syncthreads();
  if (threadIdx.x == 0) {
    const unsigned top = 0x80000000u, share = blockIdx.x == 0 ? top - (gridDim.x - 1) : 1u;
    unsigned before, now;
#if __CUDA_ARCH__ >= 700
    asm volatile("atom.add.release.gpu.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(&wt_arrivals), "r"(share)
                 : "memory");
    do {
      asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(now) : "l"(&wt_arrivals) : "memory");
    } while (((before ^ now) & top) == 0);
#else
    __threadfence();
    before = atomicAdd(&wt_arrivals, share);
    do {
      now = *(volatile unsigned*)&wt_arrivals;
    } while (((before ^ now) & top) == 0);
    __threadfence();
#endif
  }
  __syncthreads();
}
