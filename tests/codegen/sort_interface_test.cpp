// Programs of a user's own, built on emitted sorts.

#include "codegen/host/launcher.hpp"
#include "codegen/sortnet/defaults.hpp"
#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

class EmittedSort : public ::testing::Test {
 protected:
  void emit(const Words& arguments) const { box_.json(Words{"emit", "-o", "."} + arguments); }

  /// Builds a program on emitted headers, and runs it on the interpreter. It may call `managed`
  /// for an array that both sides can use.
  std::string run_cuda(const Words& names, const std::string& program) const {
    box_.write("main.cu", R"(#include <initializer_list>
template <typename T> T* managed(int count, std::initializer_list<T> values = {}) {
  T* array;
  cudaMallocManaged(&array, count * sizeof(T));
  T* next = array;
  for (T value : values) *next++ = value;
  return array;
}
)" + program);
    Words sources = {"main.cu"};
    for (const std::string& name : names) sources.push_back(name + ".cu");
    const OnStage on(Stage::sass);
    box_.output(Words{"nvcc", "-arch=sm_90"} + sources);
    const Completed done = box_.run({"./a.out"});
    EXPECT_EQ(done.status, 0) << done.err << on.faults();
    return done.out;
  }

  const Sandbox box_;
};

TEST_F(EmittedSort, OrdersNansAndZerosTheSameAtEveryLength) {
  const Words small = {"--config", "lanes=8,warps=4,keys_per_thread=4,fan_in=2"};
  emit(Words{"sort:f32,index", "--name", "argsort"} + small);
  emit(Words{"sort:f32", "--name", "falling", "--case", "order=descending"} + small);
  const std::string printed = run_cuda({"argsort", "falling"}, R"(#include <math.h>
#include <stdio.h>
#include "argsort.cuh"
#include "falling.cuh"
int main() {
  const int lengths[] = {7, 128, 129, 700};
  for (int n : lengths) {
    // One past an aligned address, so that no vector fits.
    float *keys = managed<float>(n + 1) + 1, *sorted = managed<float>(n);
    uint32_t *order = managed<uint32_t>(n);
    const float head[] = {-NAN, 0.0f, NAN, -0.0f, -INFINITY, INFINITY, 0.0f};
    for (int i = 0; i < n; ++i) keys[i] = i < 7 ? head[i] : 1;
    size_t bytes = 0;
    if (argsort(nullptr, bytes, keys, sorted, order, n)) return 1;
    char *scratch = managed<char>(bytes);
    if (argsort(scratch, bytes, keys, sorted, order, n) || cudaDeviceSynchronize()) return 2;
    printf("%u %u %u %u .. %u %u %u;", order[0], order[1], order[2], order[3], order[n - 3], order[n - 2], order[n - 1]);
    if (falling(scratch, bytes, keys, keys, n) || cudaDeviceSynchronize()) return 3;
    printf(" %g %g %g .. %g %g %g\n", keys[0], keys[1], keys[2], keys[n - 3], keys[n - 2], keys[n - 1]);
    bytes = 0;
    if (n > 128 && falling(scratch, bytes, keys, sorted, n) != cudaErrorInvalidValue) return 4;
    if (falling(scratch, bytes, keys, sorted, -1) != cudaErrorInvalidValue) return 5;
  }
})");
  EXPECT_EQ(split(printed, '\n'), Words(4, "4 3 1 6 .. 5 2 0; -nan nan inf .. 0 -0 -inf"));
}

TEST_F(EmittedSort, ChoosesAmongTheWinnersBySize) {
  const OnStage on(Stage::sass);
  for (const auto& [size, path] : {std::pair{"n=300", "network"}, {"n=30000", "merge_path"}}) {
    box_.json({"tune", "sort:u32", "--size", size, "--evals", "1", "--config",
               std::string("warps=2,keys_per_thread=4,path=") + path});
  }
  emit({"sort:u32", "--best"});
  // Far above the winners, the default config takes over.
  EXPECT_THAT(read_file(box_.path("sort_u32.cuh")),
              ::testing::AllOf(HasSubstr("if (n <= 60000)"), HasSubstr("path=rank")));
  // Only the winner at the larger size needs scratch memory.
  EXPECT_EQ(run_cuda({"sort_u32"}, R"(#include <stdio.h>
#include "sort_u32.cuh"
int main() {
  size_t below = 0, above = 0;
  sort_u32(nullptr, below, nullptr, nullptr, 3000);
  sort_u32(nullptr, above, nullptr, nullptr, 3001);
  printf("%zu %zu", below, above);
})"),
            "1 12004");
}

TEST_F(EmittedSort, WithNoSizeHasAConfigForEveryLength) {
  emit({"sort:u32"});
  emit({"segsort:u32", "--name", "rows"});
  const std::string header = read_file(box_.path("sort_u32.cuh"));
  EXPECT_THAT(header, ::testing::AllOf(HasSubstr("path=rank"), HasSubstr("path=merge_path")));
  // Many rows get more keys in each thread than few do.
  const auto keys_per_thread = [&](const char* size) {
    return box_.json({"space", "segsort:u32", "--size", size})["default"]["keys_per_thread"]
        .integer();
  };
  EXPECT_LT(keys_per_thread("rows=100,n=256"), keys_per_thread("rows=100000,n=256"));
  // Each length is at an end of a range, where the kernels that only the next range needs are gone.
  Words lengths = {"1"};
  codegen::sortnet::SortKind kind;
  for (const auto extent : {codegen::sortnet::Extent::array, codegen::sortnet::Extent::rows}) {
    kind.extent = extent;
    for (const auto& range : codegen::sortnet::default_configs(kind)) {
      if (range.longest < 40'000) lengths.push_back(fmt::format("{0}, {0} + 1", range.longest));
    }
  }
  EXPECT_EQ(run_cuda({"sort_u32", "rows"}, R"(#include <stdio.h>
extern "C" cudaError_t (*const sort_u32_entry)(void *, size_t &, const unsigned *, unsigned *, long long, cudaStream_t);
extern "C" cudaError_t (*const rows_entry)(void *, size_t &, const unsigned *, unsigned *, long long, long long, cudaStream_t);
int main() {
  for (int n : {)" + join(lengths) + R"(}) {
    unsigned *keys = managed<unsigned>(n), *one = managed<unsigned>(n), *row = managed<unsigned>(n);
    for (int i = 0; i < n; ++i) keys[i] = i * 104729LL % n;
    size_t bytes = 4 * n;
    char *scratch = managed<char>(bytes);
    if (sort_u32_entry(scratch, bytes, keys, one, n, 0) || rows_entry(scratch, bytes, keys, row, 1, n, 0)) return 1;
    if (cudaDeviceSynchronize()) return 2;
    for (int i = 0; i < n; ++i) if (one[i] != i || row[i] != i) return printf("wrong at %d", n), 0;
  }
  // These rows are too many for the configs of few rows.
  const int rows = 1100, n = 1000;
  unsigned *keys = managed<unsigned>(rows * n);
  for (int i = 0; i < rows * n; ++i) keys[i] = i * 7 % n;
  size_t bytes = 1;
  if (rows_entry(managed<char>(1), bytes, keys, keys, rows, n, 0) || cudaDeviceSynchronize()) return 3;
  for (int i = 0; i < rows * n; ++i) if (keys[i] != i % n) return 4;
  printf("sorted");
})"),
            "sorted");
}

TEST_F(EmittedSort, LeavesSegmentsWithBadOffsetsAlone) {
  emit({"segsort:i32", "--case", "segments=ragged", "--name", "segments", "--config",
        "lanes=8,warps=4,keys_per_thread=2"});
  EXPECT_EQ(run_cuda({"segments"}, R"(#include <stdio.h>
#include "segments.cuh"
int main() {
  const int32_t *keys = managed(5, {3, -1, 2, 9, 8}), *offsets = managed(5, {0, 3, 70000, 3, 5});
  int32_t *sorted = managed<int32_t>(5);
  size_t bytes = 4000;
  if (segments(managed<char>(bytes), bytes, keys, sorted, offsets, 4, 5) || cudaDeviceSynchronize()) return 1;
  for (int i = 0; i < 5; ++i) printf("%d ", sorted[i]);
  printf("%lld", segments_first_bad_offset(offsets, 4, 5));
})"),
            "-1 2 3 8 9 2");
}

TEST_F(EmittedSort, ComesWithHostCodeForOpenCl) {
  emit({"sort:i32", "--size", "n=9"});
  emit({"sort:i32", "--target", "opencl"});
  EXPECT_TRUE(std::filesystem::exists(box_.path("sort_i32.cuh")));
  box_.write("main.c", R"(#define CL_TARGET_OPENCL_VERSION 120
#include <stdio.h>
#include "sort_i32.h"
int main(void) {
  static int keys[9000];
  for (int i = 0; i < 9000; ++i) keys[i] = i * 7 % 9000 - 5;
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof keys, keys, NULL);
  cl_program programs[2] = {0};
  if (sort_i32(queue, programs, buffer, buffer, 9000) != CL_SUCCESS) return 1;
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof keys, keys, 0, NULL, NULL);
  for (int i = 0; i < 9000; ++i) if (keys[i] != i - 5) return 2;
  puts("sorted");
})");
  box_.output({"cc", "-Wall", "-Werror", "main.c", "sort_i32.c", "-lOpenCL"});
  EXPECT_EQ(box_.output({"./a.out"}), "sorted\n");
}

TEST_F(EmittedSort, ComesWithHostCodeForVulkan) {
  emit({"sort:i32", "--target", "glsl", "--config", "lanes=8,warps=4"});
  box_.write("main.c", "#include <stdio.h>\n#include \"sort_i32.h\"\n" +
                           codegen::runtime_text("glsl_launch.inc") +
                           codegen::runtime_text("vulkan_device.inc") + R"(
int main(void) {
  static int keys[9000];
  for (int i = 0; i < 9000; ++i) keys[i] = i * 7 % 9000 - 5;
  VkPhysicalDevice devices[wt_most_devices];
  uint32_t count;
  wt_gpu gpu;
  wt_memory buffer, scratch;
  size_t bytes = 0;
  if (wt_list_devices(devices, &count) || wt_open_gpu(&gpu, devices[0])) return 1;
  wt_pipelines pipelines = {.device = gpu.device};
  if (sort_i32(gpu.commands, &pipelines, 0, &bytes, 0, 0, 9000)) return 2;
  if (wt_allocate(&gpu, &buffer, sizeof keys, 0) || wt_allocate(&gpu, &scratch, bytes, 0)) return 3;
  wt_transfer(&gpu, &buffer, 0, sizeof keys, keys, NULL);
  if (sort_i32(gpu.commands, &pipelines, scratch.address, &bytes, buffer.address, buffer.address, 9000)) return 4;
  wt_transfer(&gpu, &buffer, 0, sizeof keys, NULL, keys);
  for (int i = 0; i < 9000; ++i) if (keys[i] != i - 5) return 5;
  puts("sorted");
})");
  box_.output({"cc", "-Wall", "-Werror", "main.c", "sort_i32.c", "-lvulkan"});
  EXPECT_EQ(box_.output({"./a.out"}), "sorted\n");
}

}  // namespace
}  // namespace warptune::test
