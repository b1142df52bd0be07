// Emitted sorts beside CUB, on Google Benchmark. scripts/gpu-check tunes the sorts, emits them as
// the headers below, and builds this file once for each KEY and each PAIRS of 0 or 1.
//
// The baseline is the fastest of CUB's device-wide entry points and, for rows that fit a block,
// BlockRadixSort and BlockMergeSort in several shapes. Every contender is out of place, so its
// input is the same in each run. Each is checked, and then replayed from a graph unless it cannot
// be captured. The last table gives the best baseline's time over ours.

#include <benchmark/benchmark.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#include <algorithm>
#include <cub/cub.cuh>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "tuned_array.cuh"
#include "tuned_ragged.cuh"
#include "tuned_rows.cuh"

namespace {

using Key = KEY;
using Value = uint32_t;
/// Takes temporary memory as CUB does.
using Sort = std::function<cudaError_t(void*, size_t&, cudaStream_t)>;

#if PAIRS
#define ARRAYS(d) (d).keys_in, (d).keys_out, (d).values_in, (d).values_out
#define CUB_SORT(prefix) prefix##Pairs
#else
#define ARRAYS(d) (d).keys_in, (d).keys_out
#define CUB_SORT(prefix) prefix##Keys
#endif

void require(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

struct Shape {
  std::string group;
  int rows;
  int length;
  std::string input;

  bool ragged() const { return group == "skewed"; }
  std::string name() const {
    return group + "/" + std::to_string(rows) + "x" + std::to_string(length) + "/" + input;
  }
};

struct Arrays {
  const Key* keys_in;
  Key* keys_out;
  const Value* values_in;
  Value* values_out;
  const int* offsets;
  int rows;
  int length;
  int total;
};

std::vector<int> make_offsets(const Shape& shape, std::mt19937_64& random) {
  std::vector<int> offsets = {0};
  std::lognormal_distribution<double> skew(-2, 2);  // With a mean of one.
  for (int row = 0; row < shape.rows; ++row) {
    offsets.push_back(offsets.back() + (shape.ragged()
                                            ? static_cast<int>(skew(random) * shape.length)
                                            : shape.length));
  }
  return offsets;
}

/// One input on the device, and its keys in order.
class Workload {
 public:
  explicit Workload(const Shape& shape) {
    std::mt19937_64 random(1);
    const std::vector<int> offsets = make_offsets(shape, random);
    input_.resize(offsets.back());
    for (Key& key : input_)
      key = static_cast<Key>(shape.input == "few-valued" ? random() % 16 : random());
    sorted_ = input_;
    for (int row = 0; row < shape.rows; ++row) {
      const auto first = sorted_.begin() + offsets[row], end = sorted_.begin() + offsets[row + 1];
      std::sort(first, end);
      if (shape.input == "sorted") std::copy(first, end, input_.begin() + offsets[row]);
      if (shape.input == "reversed") std::reverse_copy(first, end, input_.begin() + offsets[row]);
    }
    std::vector<Value> positions(input_.size());
    std::iota(positions.begin(), positions.end(), 0);
    keys_in_ = keys_out_ = input_;
    values_in_ = values_out_ = positions;
    offsets_ = offsets;
    arrays = {keys_in_.data().get(),
              keys_out_.data().get(),
              values_in_.data().get(),
              values_out_.data().get(),
              offsets_.data().get(),
              shape.rows,
              shape.length,
              offsets.back()};
  }

  void poison() {
    require(cudaMemset(arrays.keys_out, 0xa5, input_.size() * sizeof(Key)));
    require(cudaMemset(arrays.values_out, 0, input_.size() * sizeof(Value)));
    require(cudaDeviceSynchronize());
  }

  bool is_sorted() const {
    const thrust::host_vector<Key> keys = keys_out_;
    const thrust::host_vector<Value> values = values_out_;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (keys[i] != sorted_[i] || (PAIRS && input_.at(values[i]) != keys[i])) return false;
    }
    return true;
  }

  Arrays arrays;

 private:
  std::vector<Key> input_, sorted_;
  thrust::device_vector<Key> keys_in_, keys_out_;
  thrust::device_vector<Value> values_in_, values_out_;
  thrust::device_vector<int> offsets_;
};

/// A block for each row, which it holds exactly.
template <bool radix, int threads, int items>
__global__ void __launch_bounds__(threads) sort_in_block(Arrays d) {
  using Payload = std::conditional_t<PAIRS, Value, cub::NullType>;
  using Sorter = std::conditional_t<radix, cub::BlockRadixSort<Key, threads, items, Payload>,
                                    cub::BlockMergeSort<Key, threads, items, Payload>>;
  __shared__ typename Sorter::TempStorage storage;
  const size_t base = size_t{blockIdx.x} * threads * items;
  Key keys[items];
  Payload values[items];
  cub::LoadDirectStriped<threads>(threadIdx.x, d.keys_in + base, keys);
  if constexpr (PAIRS)
    cub::LoadDirectStriped<threads>(threadIdx.x,
                                    reinterpret_cast<const Payload*>(d.values_in) + base, values);
  if constexpr (radix) {
    if constexpr (PAIRS) {
      Sorter(storage).SortBlockedToStriped(keys, values);
      cub::StoreDirectStriped<threads>(threadIdx.x, reinterpret_cast<Payload*>(d.values_out) + base,
                                       values);
    } else {
      Sorter(storage).SortBlockedToStriped(keys);
    }
    cub::StoreDirectStriped<threads>(threadIdx.x, d.keys_out + base, keys);
  } else {
    if constexpr (PAIRS) {
      Sorter(storage).Sort(keys, values, cuda::std::less<Key>());
      cub::StoreDirectBlockedVectorized(threadIdx.x,
                                        reinterpret_cast<Payload*>(d.values_out) + base, values);
    } else {
      Sorter(storage).Sort(keys, cuda::std::less<Key>());
    }
    cub::StoreDirectBlockedVectorized(threadIdx.x, d.keys_out + base, keys);
  }
}

using Contenders = std::map<std::string, std::function<Sort(Arrays)>>;

template <int threads, int items>
void add_block_sorts(const Shape& shape, Contenders& contenders) {
  if (shape.ragged() || shape.length != threads * items) return;
  const std::string suffix = "<" + std::to_string(threads) + "," + std::to_string(items) + ">";
  for (const bool radix : {true, false}) {
    contenders[(radix ? "BlockRadixSort" : "BlockMergeSort") + suffix] = [=](Arrays d) -> Sort {
      return [=](void* temporary, size_t& bytes, cudaStream_t stream) {
        bytes = 1;
        if (temporary == nullptr) return cudaSuccess;
        (radix ? sort_in_block<true, threads, items>
               : sort_in_block<false, threads, items>)<<<d.rows, threads, 0, stream>>>(d);
        return cudaGetLastError();
      };
    };
  }
}

#define CONTENDER(call)                                                               \
  [](Arrays d) -> Sort {                                                              \
    return [d](void* temporary, size_t& bytes, cudaStream_t stream) { return call; }; \
  }

Contenders contenders_for(const Shape& shape) {
  constexpr int bits = 8 * sizeof(Key);
  Contenders all;
  if (shape.rows == 1) {
    all["warptune"] = CONTENDER(tuned_array(temporary, bytes, ARRAYS(d), d.total, stream));
    all["DeviceRadixSort"] = CONTENDER(cub::DeviceRadixSort::CUB_SORT(Sort)(
        temporary, bytes, ARRAYS(d), d.total, 0, bits, stream));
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
  all["warptune"] = CONTENDER(tuned_rows(temporary, bytes, ARRAYS(d), d.rows, d.length, stream));
  if (shape.ragged())
    all["warptune"] =
        CONTENDER(tuned_ragged(temporary, bytes, ARRAYS(d), d.offsets, d.rows, d.total, stream));
  all["DeviceSegmentedSort"] = CONTENDER(cub::DeviceSegmentedSort::CUB_SORT(Sort)(
      temporary, bytes, ARRAYS(d), d.total, d.rows, d.offsets, d.offsets + 1, stream));
  all["DeviceSegmentedRadixSort"] = CONTENDER(cub::DeviceSegmentedRadixSort::CUB_SORT(Sort)(
      temporary, bytes, ARRAYS(d), d.total, d.rows, d.offsets, d.offsets + 1, 0, bits, stream));
  add_block_sorts<32, 1>(shape, all);
  add_block_sorts<32, 2>(shape, all);
  add_block_sorts<32, 4>(shape, all);
  add_block_sorts<32, 8>(shape, all);
  add_block_sorts<64, 4>(shape, all);
  add_block_sorts<32, 16>(shape, all);
  add_block_sorts<64, 8>(shape, all);
  add_block_sorts<64, 16>(shape, all);
  add_block_sorts<128, 8>(shape, all);
  add_block_sorts<128, 16>(shape, all);
  add_block_sorts<256, 8>(shape, all);
  add_block_sorts<256, 16>(shape, all);
  add_block_sorts<512, 8>(shape, all);
  return all;
}

/// Null if the sort waits for the host, as CUB's segmented sort does for many segments.
cudaGraphExec_t capture(const std::function<cudaError_t()>& run, cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  const cudaError_t ran = run();
  if (cudaStreamEndCapture(stream, &graph) == cudaSuccess && ran == cudaSuccess)
    require(cudaGraphInstantiate(&replay, graph));
  if (graph != nullptr) cudaGraphDestroy(graph);
  cudaGetLastError();
  return replay;
}

/// The mean time of each contender, by the shape's name.
std::map<std::string, std::map<std::string, double>> times_ms;
bool failed = false;

void measure(benchmark::State& state, const Shape& shape, const std::string& name) {
  static std::pair<std::string, std::unique_ptr<Workload>> current;
  if (current.first != shape.name()) current = {shape.name(), std::make_unique<Workload>(shape)};
  Workload& workload = *current.second;
  const Sort sort = contenders_for(shape).at(name)(workload.arrays);
  cudaStream_t stream;
  cudaEvent_t start, end;
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  require(cudaEventCreate(&start));
  require(cudaEventCreate(&end));
  size_t bytes = 0;
  require(sort(nullptr, bytes, stream));
  thrust::device_vector<char> temporary(bytes), cache_filler(size_t{128} << 20);
  const auto run = [&] { return sort(temporary.data().get(), bytes, stream); };
  require(run());
  const cudaGraphExec_t graph = capture(run, stream);
  const auto launch = [&] { require(graph != nullptr ? cudaGraphLaunch(graph, stream) : run()); };
  require(cudaStreamSynchronize(stream));
  workload.poison();
  launch();
  require(cudaStreamSynchronize(stream));
  if (!workload.is_sorted() || (name == "warptune" && graph == nullptr)) {
    failed = true;
    state.SkipWithError("a wrong result, or no capture");
  }
  double total_ms = 0;
  for (auto _ : state) {
    // This also keeps the GPU busy while the launches are queued.
    require(cudaMemsetAsync(cache_filler.data().get(), 0, cache_filler.size(), stream));
    require(cudaEventRecord(start, stream));
    launch();
    require(cudaEventRecord(end, stream));
    require(cudaEventSynchronize(end));
    float ms = 0;
    require(cudaEventElapsedTime(&ms, start, end));
    state.SetIterationTime(ms / 1000);
    total_ms += ms;
  }
  if (total_ms > 0) times_ms[shape.name()][name] = total_ms / state.iterations();
  state.counters["graph"] = graph != nullptr;
  if (graph != nullptr) cudaGraphExecDestroy(graph);
  cudaEventDestroy(start);
  cudaEventDestroy(end);
  cudaStreamDestroy(stream);
}

std::vector<Shape> all_shapes() {
  constexpr int segmented_keys = 1 << 24;
  std::vector<Shape> shapes;
  for (const char* input : {"uniform", "sorted", "reversed", "few-valued"}) {
    for (int length = 32; length <= 4096; length *= 2)
      shapes.push_back({"segments", segmented_keys / length, length, input});
    for (const int length : {8192, 20'000, 65'536, 131'072})
      shapes.push_back({"medium", 1, length, input});
    for (const int length : {300'000, 1 << 20}) shapes.push_back({"large", 1, length, input});
  }
  shapes.push_back({"huge", 1, segmented_keys, "uniform"});
  for (const int mean : {8, 256})
    shapes.push_back({"skewed", segmented_keys / 4 / mean, mean, "uniform"});
  return shapes;
}

void print_ratios(const std::vector<Shape>& shapes) {
  std::map<std::string, std::vector<double>> logs;
  for (const Shape& shape : shapes) {
    auto& times = times_ms[shape.name()];
    const auto ours = times.extract("warptune");
    if (!ours || times.empty()) continue;
    const auto best = std::min_element(times.begin(), times.end(),
                                       [](auto& a, auto& b) { return a.second < b.second; });
    logs[shape.group].push_back(std::log(best->second / ours.mapped()));
    printf("%-36s %9.1f us  %5.2fx %s\n", shape.name().c_str(), ours.mapped() * 1000,
           best->second / ours.mapped(), best->first.c_str());
  }
  for (const auto& [group, all] : logs) {
    printf("%-10s geometric mean %.2fx\n", group.c_str(),
           std::exp(std::accumulate(all.begin(), all.end(), 0.0) / all.size()));
  }
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const std::vector<Shape> shapes = all_shapes();
  for (const Shape& shape : shapes) {
    for (const auto& contender : contenders_for(shape)) {
      benchmark::RegisterBenchmark((shape.name() + "/" + contender.first).c_str(), measure, shape,
                                   contender.first)
          ->UseManualTime()
          ->Iterations(20)
          ->Unit(benchmark::kMicrosecond);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
  print_ratios(shapes);
  fflush(stdout);
  // The last workload's arrays would be freed after CUDA has shut down.
  std::_Exit(failed ? 1 : 0);
}
