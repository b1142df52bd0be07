// CUB's sorts: its device-wide entry points and, for rows that fit, its block and warp sorts in
// several shapes. Those load in the fastest order, which would not be stable.

#include <cub/cub.cuh>

#include "sort_contender.cuh"

#if PAIRS
#define CUB_SORT SortPairs
#else
#define CUB_SORT SortKeys
#endif

namespace {

enum Method { block_radix, block_merge, warp_merge };
using Payload = std::conditional_t<PAIRS, Value, cub::NullType>;

template <Method method, int threads>
constexpr int rows_in_block = method == warp_merge ? 128 / threads : 1;

template <Method method, int threads, int items>
struct SorterOf {
  using Type =
      std::conditional_t<method == block_radix, cub::BlockRadixSort<Key, threads, items, Payload>,
                         cub::BlockMergeSort<Key, threads, items, Payload>>;
};

template <int threads, int items>
struct SorterOf<warp_merge, threads, items> {
  using Type = cub::WarpMergeSort<Key, items, threads, Payload>;
};

template <int threads, typename T, int items>
__device__ void load(const T* row, int length, T (&held)[items]) {
  if (length == threads * items) {
    cub::LoadDirectStriped<threads>(threadIdx.x % threads, row, held);
  } else {
    cub::LoadDirectStriped<threads>(threadIdx.x % threads, row, held, length, ~T{0});
  }
}

template <Method method, int threads, typename T, int items>
__device__ void store(T* row, int length, T (&held)[items]) {
  const int thread = threadIdx.x % threads;
  if (method == block_radix) {
    cub::StoreDirectStriped<threads>(thread, row, held, length);
  } else if (length == threads * items) {
    cub::StoreDirectBlockedVectorized(thread, row, held);
  } else {
    cub::StoreDirectBlocked(thread, row, held, length);
  }
}

template <Method method, int threads, int items>
__global__ void __launch_bounds__(threads* rows_in_block<method, threads>) sort_rows(Arrays d) {
  using Sorter = typename SorterOf<method, threads, items>::Type;
  constexpr int rows = rows_in_block<method, threads>;
  __shared__ typename Sorter::TempStorage storage[rows];
  const int own = rows > 1 ? threadIdx.x / threads : 0;
  const int row = blockIdx.x * rows + own;
  if (row >= d.rows) return;
  const int base = row * d.length;
  Sorter sorter(storage[own]);
  Key keys[items];
  load<threads>(d.keys_in + base, d.length, keys);
#if PAIRS
  Value values[items];
  load<threads>(d.values_in + base, d.length, values);
#define HELD keys, values
#else
#define HELD keys
#endif
  if constexpr (method == block_radix) {
    sorter.SortBlockedToStriped(HELD);
  } else {
    sorter.Sort(HELD, cuda::std::less<Key>());
  }
  store<method, threads>(d.keys_out + base, d.length, keys);
#if PAIRS
  store<method, threads>(d.values_out + base, d.length, values);
#endif
}

template <Method method, int threads, int items>
void offer(int length, Contenders& all) {
  if (length > threads * items || 2 * length <= threads * items) return;
  const std::string names[] = {"BlockRadixSort", "BlockMergeSort", "WarpMergeSort"};
  all[names[method] + "<" + std::to_string(threads) + "," + std::to_string(items) + ">"] =
      [](void* temporary, size_t& bytes, const Arrays& d, cudaStream_t stream) {
        constexpr int rows = rows_in_block<method, threads>;
        bytes = 1;
        if (temporary == nullptr) return cudaSuccess;
        sort_rows<method, threads, items>
            <<<(d.rows + rows - 1) / rows, rows * threads, 0, stream>>>(d);
        return cudaGetLastError();
      };
}

template <int threads, int... items>
void offer_warps(int length, Contenders& all) {
  (offer<warp_merge, threads, items>(length, all), ...);
}

template <int threads, int... items>
void offer_blocks(int length, Contenders& all) {
  (offer<block_radix, threads, items>(length, all), ...);
  (offer<block_merge, threads, items>(length, all), ...);
}

}  // namespace

Contenders rivals_for(int rows, int length, bool ragged) {
  constexpr int bits = 8 * sizeof(Key);
  Contenders all;
  if (rows == 1) {
    all["DeviceRadixSort"] = CONTENDER(
        cub::DeviceRadixSort::CUB_SORT(temporary, bytes, ARRAYS(d), d.total, 0, bits, stream));
#if PAIRS
    all["DeviceMergeSort"] = CONTENDER(
        cub::DeviceMergeSort::SortPairsCopy(temporary, bytes, d.keys_in, d.values_in, d.keys_out,
                                            d.values_out, d.total, cuda::std::less<Key>(), stream));
#else
    all["DeviceMergeSort"] = CONTENDER(cub::DeviceMergeSort::SortKeysCopy(
        temporary, bytes, d.keys_in, d.keys_out, d.total, cuda::std::less<Key>(), stream));
#endif
    return all;
  }
  all["DeviceSegmentedSort"] = CONTENDER(cub::DeviceSegmentedSort::CUB_SORT(
      temporary, bytes, ARRAYS(d), d.total, d.rows, d.offsets, d.offsets + 1, stream));
  all["DeviceSegmentedRadixSort"] = CONTENDER(cub::DeviceSegmentedRadixSort::CUB_SORT(
      temporary, bytes, ARRAYS(d), d.total, d.rows, d.offsets, d.offsets + 1, 0, bits, stream));
  if (ragged) return all;
  offer_warps<4, 8>(length, all);
  offer_warps<8, 4, 8, 16>(length, all);
  offer_warps<16, 4, 8, 16>(length, all);
  offer_warps<32, 4, 8, 12, 16>(length, all);
  offer_blocks<64, 8, 16>(length, all);
  offer_blocks<128, 8, 12, 16>(length, all);
  offer_blocks<256, 8, 12, 16>(length, all);
  offer_blocks<512, 8>(length, all);
  return all;
}
