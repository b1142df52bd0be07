// Emitted sorts beside CUB, on Google Benchmark. scripts/gpu-check emits the untuned sorts, and if
// TUNED is 1 the tuned ones, and links them with this file and sort_rivals.cu.
//
// Usage: bench full|quick [BENCHMARK_OPTION...]
//
// Every contender is out of place, so its input is the same in each run. Each is checked, and then
// replayed from a graph unless it cannot be captured. The last table gives the fastest rival's
// median time over ours.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <memory>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

#include "sort_contender.cuh"

#if PAIRS
#define POINTERS const Key*, Key*, const Value*, Value*
#else
#define POINTERS const Key*, Key*
#endif

template <typename... Sizes>
using Entry = cudaError_t (*)(void*, size_t&, POINTERS, Sizes..., cudaStream_t);

// Declares the three emitted functions of one side, and a function that picks among them.
#define OURS(side)                                                                                \
  extern "C" const Entry<long long> side##_array_entry;                                           \
  extern "C" const Entry<long long, long long> side##_rows_entry;                                 \
  extern "C" const Entry<const int*, long long, long long> side##_ragged_entry;                   \
  static Sort side(int rows, bool ragged) {                                                       \
    if (ragged)                                                                                   \
      return CONTENDER(                                                                           \
          side##_ragged_entry(temporary, bytes, ARRAYS(d), d.offsets, d.rows, d.total, stream));  \
    if (rows > 1)                                                                                 \
      return CONTENDER(side##_rows_entry(temporary, bytes, ARRAYS(d), d.rows, d.length, stream)); \
    return CONTENDER(side##_array_entry(temporary, bytes, ARRAYS(d), d.total, stream));           \
  }

OURS(untuned)
#if TUNED
OURS(tuned)
#endif

namespace {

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

/// Device memory for `count` elements.
template <typename T>
class Buffer {
 public:
  explicit Buffer(size_t count) : count_(count) { require(cudaMalloc(&data_, count * sizeof(T))); }
  explicit Buffer(const std::vector<T>& contents) : Buffer(contents.size()) {
    require(cudaMemcpy(data_, contents.data(), count_ * sizeof(T), cudaMemcpyHostToDevice));
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(data_); }

  T* get() const { return data_; }
  void fill(int byte, cudaStream_t stream) {
    require(cudaMemsetAsync(data_, byte, count_ * sizeof(T), stream));
  }
  void read(std::vector<T>& contents) const {
    contents.resize(count_);
    require(cudaMemcpy(contents.data(), data_, count_ * sizeof(T), cudaMemcpyDeviceToHost));
  }

 private:
  size_t count_;
  T* data_ = nullptr;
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

/// Keys on the host, as they are given and in order.
struct Input {
  explicit Input(const Shape& shape) {
    std::mt19937_64 random(1);
    offsets = make_offsets(shape, random);
    keys.resize(offsets.back());
    // The rivals' block sorts pad their rows with the greatest key.
    for (Key& key : keys) key = random() % (shape.input == "few-valued" ? 16 : ~Key{0});
    sorted = keys;
#pragma omp parallel for schedule(dynamic, 16)
    for (int row = 0; row < shape.rows; ++row) {
      const auto first = sorted.begin() + offsets[row], end = sorted.begin() + offsets[row + 1];
      std::sort(first, end);
      if (shape.input == "sorted") std::copy(first, end, keys.begin() + offsets[row]);
    }
    positions.resize(PAIRS ? keys.size() : 1);
    std::iota(positions.begin(), positions.end(), 0);
  }

  std::vector<int> offsets;
  std::vector<Key> keys, sorted;
  std::vector<Value> positions;
};

/// One input on the device.
class Workload {
 public:
  explicit Workload(const Shape& shape) : shape_(shape), input_(shape) {}

  Arrays arrays() const {
    return {keys_in_.get(), keys_out_.get(), values_in_.get(), values_out_.get(),
            offsets_.get(), shape_.rows,     shape_.length,    input_.offsets.back()};
  }

  void poison(cudaStream_t stream) {
    keys_out_.fill(0xa5, stream);
    values_out_.fill(0, stream);
  }

  bool is_sorted() {
    keys_out_.read(keys_);
    values_out_.read(values_);
    size_t wrong = 0;
#pragma omp parallel for reduction(+ : wrong)
    for (size_t i = 0; i < keys_.size(); ++i) {
      wrong += keys_[i] != input_.sorted[i] ||
               (PAIRS && (values_[i] >= keys_.size() || input_.keys[values_[i]] != keys_[i]));
    }
    return wrong == 0;
  }

 private:
  Shape shape_;
  Input input_;
  Buffer<Key> keys_in_{input_.keys}, keys_out_{input_.keys.size()};
  Buffer<Value> values_in_{input_.positions}, values_out_{input_.positions.size()};
  Buffer<int> offsets_{input_.offsets};
  std::vector<Key> keys_;
  std::vector<Value> values_;
};

Contenders contenders_for(const Shape& shape) {
  Contenders all = rivals_for(shape.rows, shape.length, shape.ragged());
  all["untuned"] = untuned(shape.rows, shape.ragged());
#if TUNED
  all["tuned"] = tuned(shape.rows, shape.ragged());
#endif
  return all;
}

bool is_ours(const std::string& name) { return name == "untuned" || name == "tuned"; }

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

/// The median time of each contender, by the shape's name.
std::map<std::string, std::map<std::string, double>> times_ms;
bool failed = false;
bool quick = false;

void measure(benchmark::State& state, const Shape& shape, const std::string& name) {
  static std::pair<std::string, std::unique_ptr<Workload>> current;
  if (current.first != shape.name()) current = {shape.name(), std::make_unique<Workload>(shape)};
  Workload& workload = *current.second;
  const Sort sort = contenders_for(shape).at(name);
  const Arrays arrays = workload.arrays();
  cudaStream_t stream;
  cudaEvent_t start, end;
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  require(cudaEventCreate(&start));
  require(cudaEventCreate(&end));
  size_t bytes = 0;
  require(sort(nullptr, bytes, arrays, stream));
  const Buffer<char> temporary(bytes);
  static Buffer<char> cache_filler(size_t{quick ? 1U : 128U} << 20);
  const auto run = [&] { return sort(temporary.get(), bytes, arrays, stream); };
  require(run());
  const cudaGraphExec_t graph = capture(run, stream);
  const auto launch = [&] { require(graph != nullptr ? cudaGraphLaunch(graph, stream) : run()); };
  workload.poison(stream);
  launch();
  require(cudaStreamSynchronize(stream));
  if (!workload.is_sorted() || (is_ours(name) && graph == nullptr)) {
    failed = true;
    state.SkipWithError("a wrong result, or no capture");
  }
  std::vector<float> samples;
  for (auto _ : state) {
    // This also keeps the GPU busy while the launches are queued.
    cache_filler.fill(0, stream);
    require(cudaEventRecord(start, stream));
    launch();
    require(cudaEventRecord(end, stream));
    require(cudaEventSynchronize(end));
    float ms = 0;
    require(cudaEventElapsedTime(&ms, start, end));
    state.SetIterationTime(ms / 1000);
    samples.push_back(ms);
  }
  std::sort(samples.begin(), samples.end());
  if (!samples.empty()) times_ms[shape.name()][name] = samples[samples.size() / 2];
  state.counters["graph"] = graph != nullptr;
  if (graph != nullptr) cudaGraphExecDestroy(graph);
  cudaEventDestroy(start);
  cudaEventDestroy(end);
  cudaStreamDestroy(stream);
}

std::vector<Shape> all_shapes() {
  if (quick) {
    return {{"segments", 9, 100, "uniform"},
            {"medium", 1, 5003, "sorted"},
            {"skewed", 20, 8, "uniform"}};
  }
  constexpr int segmented_keys = 1 << 24;
  std::vector<Shape> shapes;
  for (const int length : {32, 64, 100, 128, 256, 350, 512, 1024, 1500, 2048, 3000, 4096})
    shapes.push_back({"segments", segmented_keys / length, length, "uniform"});
  for (const char* input : {"uniform", "sorted", "few-valued"}) {
    for (const int length : {8192, 11'000, 20'000, 32'768, 50'000, 65'536, 100'000, 131'072})
      shapes.push_back({"medium", 1, length, input});
    for (const int length : {200'000, 300'000, 524'288, 900'000, 1'400'000, 1 << 21})
      shapes.push_back({"large", 1, length, input});
  }
  for (const int length : {5'000'000, segmented_keys})
    shapes.push_back({"huge", 1, length, "uniform"});
  for (const int mean : {8, 256})
    shapes.push_back({"skewed", segmented_keys / 4 / mean, mean, "uniform"});
  return shapes;
}

void print_ratios(const std::vector<Shape>& shapes) {
  std::map<std::string, std::vector<double>> ratios;
  for (const Shape& shape : shapes) {
    std::pair<double, std::string> best = {HUGE_VAL, ""};
    for (const auto& [name, ms] : times_ms[shape.name()]) {
      if (!is_ours(name)) best = std::min(best, {ms, name});
    }
    if (best.second.empty()) continue;
    printf("%-32s %-25s %7.1f us", shape.name().c_str(), best.second.c_str(), best.first * 1000);
    for (const auto& [name, ms] : times_ms[shape.name()]) {
      if (!is_ours(name)) continue;
      ratios[shape.group + ", " + name].push_back(best.first / ms);
      printf("  %s %7.1f us %5.2fx", name.c_str(), ms * 1000, best.first / ms);
    }
    printf("\n");
  }
  for (const auto& [group, all] : ratios) {
    double logs = 0;
    for (const double ratio : all) logs += std::log(ratio);
    printf("%-18s geometric mean %.2fx, least %.2fx\n", group.c_str(), std::exp(logs / all.size()),
           *std::min_element(all.begin(), all.end()));
  }
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  quick = argc > 1 && std::string(argv[1]) == "quick";
  const std::vector<Shape> shapes = all_shapes();
  for (const Shape& shape : shapes) {
    for (const auto& contender : contenders_for(shape)) {
      benchmark::RegisterBenchmark((shape.name() + "/" + contender.first).c_str(), measure, shape,
                                   contender.first)
          ->UseManualTime()
          ->Iterations(quick ? 1 : 21)
          ->Unit(benchmark::kMicrosecond);
    }
  }
  benchmark::ConsoleReporter progress(benchmark::ConsoleReporter::OO_None);
  progress.SetOutputStream(&std::cerr);
  benchmark::RunSpecifiedBenchmarks(&progress);
  print_ratios(shapes);
  fflush(stdout);
  // The last workload's arrays would be freed after CUDA has shut down.
  std::_Exit(failed ? 1 : 0);
}
