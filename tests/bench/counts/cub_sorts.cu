// CUB's device-wide sorts on the interpreter, each from a cold L2 and as one section of the counts.
// Build it with KEY, SEGMENTED and REVERSED, and for pairs with VALUE.
//
// Usage: PROGRAM KEYS ROWS [OFFSETS]    The files hold raw numbers. Without offsets, rows are
// equal.

#include <dlfcn.h>

#include <cstdio>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <filesystem>
#include <fstream>
#include <vector>

#if REVERSED
#define ORDERED(name) name##Descending
using Before = cuda::std::greater<>;
#else
#define ORDERED(name) name
using Before = cuda::std::less<>;
#endif

namespace {

void require(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  std::exit(1);
}

template <typename T>
std::vector<T> read_numbers(const char* path) {
  std::vector<T> numbers(std::filesystem::file_size(path) / sizeof(T));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(numbers.data()), numbers.size() * sizeof(T));
  return numbers;
}

template <typename T>
T* allocate(size_t count) {
  T* memory = nullptr;
  require(cudaMalloc(&memory, count * sizeof(T)));
  return memory;
}

template <typename T>
T* upload(const std::vector<T>& numbers) {
  T* memory = allocate<T>(numbers.size());
  require(cudaMemcpy(memory, numbers.data(), numbers.size() * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}

/// `sort` takes temporary memory as CUB does.
template <typename Sort>
void count(const char* label, Sort sort) {
  const auto mark = reinterpret_cast<void (*)(const char*)>(dlsym(RTLD_DEFAULT, "sass_mark"));
  size_t bytes = 0;
  int l2_bytes = 0;
  require(sort(nullptr, bytes));
  char* temporary = allocate<char>(bytes);
  require(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0));
  require(cudaMemset(allocate<char>(l2_bytes), 0, l2_bytes));
  mark("set-up");
  require(sort(temporary, bytes));
  mark(label);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<KEY> keys = read_numbers<KEY>(argv[1]);
  const int total = keys.size();
  KEY *in = upload(keys), *out = allocate<KEY>(total);
#ifdef VALUE
  // No sort looks at the values, so they need no contents.
  VALUE *values_in = allocate<VALUE>(total), *values_out = allocate<VALUE>(total);
#define SORT(owner, ...) \
  cub::owner::ORDERED(SortPairs)(temporary, bytes, in, out, values_in, values_out, __VA_ARGS__)
#define MERGE_SORT()                                                                           \
  cub::DeviceMergeSort::SortPairsCopy(temporary, bytes, in, values_in, out, values_out, total, \
                                      Before())
#else
#define SORT(owner, ...) cub::owner::ORDERED(SortKeys)(temporary, bytes, in, out, __VA_ARGS__)
#define MERGE_SORT() cub::DeviceMergeSort::SortKeysCopy(temporary, bytes, in, out, total, Before())
#endif

#if SEGMENTED
  const int rows = std::atoi(argv[2]);
  std::vector<int> offsets = argc > 3 ? read_numbers<int>(argv[3]) : std::vector<int>{0};
  while (offsets.size() <= size_t(rows)) offsets.push_back(offsets.back() + total / rows);
  const int* ends = upload(offsets);
  count("cub::DeviceSegmentedSort", [&](void* temporary, size_t& bytes) {
    return SORT(DeviceSegmentedSort, total, rows, ends, ends + 1);
  });
#else
  count("cub::DeviceRadixSort",
        [&](void* temporary, size_t& bytes) { return SORT(DeviceRadixSort, total); });
  count("cub::DeviceMergeSort", [&](void* temporary, size_t& bytes) { return MERGE_SORT(); });
#endif
}
