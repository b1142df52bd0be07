// What a GPU can do at best: prints the median time, in milliseconds, of cuBLAS's product of two
// N by N matrices of floats without TF32 or of doubles, or of a copy of N floats.
//
// Usage: ceilings float|double|copy N

#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

namespace {

void require(int status, const char* call) {
  if (status == 0) return;
  std::fprintf(stderr, "ceilings: %s failed with %d\n", call, status);
  std::exit(3);
}

#define REQUIRE(call) require(call, #call)

// The tuner's inputs have the same range. Zeros would draw less power, and so run faster.
template <typename Real>
Real* seeded(size_t count) {
  std::vector<Real> values(count);
  std::minstd_rand random(1);
  std::uniform_real_distribution<Real> range(0.25, 1.25);
  for (Real& value : values) value = range(random);
  Real* buffer = nullptr;
  REQUIRE(cudaMalloc(&buffer, count * sizeof(Real)));
  REQUIRE(cudaMemcpy(buffer, values.data(), count * sizeof(Real), cudaMemcpyHostToDevice));
  return buffer;
}

template <typename Work>
float median_ms(const Work& work) {
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  REQUIRE(cudaEventCreate(&start));
  REQUIRE(cudaEventCreate(&end));
  std::vector<float> times(101);
  for (float& time : times) {
    work();  // Keeps the device busy while the timed one is launched.
    REQUIRE(cudaEventRecord(start));
    work();
    REQUIRE(cudaEventRecord(end));
    REQUIRE(cudaEventSynchronize(end));
    REQUIRE(cudaEventElapsedTime(&time, start, end));
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

template <typename Real, typename Product>
float time_product(int n, Product product) {
  const size_t count = static_cast<size_t>(n) * n;
  const Real* a = seeded<Real>(count);
  const Real* b = seeded<Real>(count);
  Real* c = seeded<Real>(count);
  const Real one = 1;
  const Real zero = 0;
  cublasHandle_t handle = nullptr;
  REQUIRE(cublasCreate(&handle));
  REQUIRE(cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH));
  return median_ms([&] {
    REQUIRE(product(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n, &zero, c, n));
  });
}

float time_copy(size_t count) {
  const float* from = seeded<float>(count);
  float* to = seeded<float>(count);
  return median_ms(
      [&] { REQUIRE(cudaMemcpyAsync(to, from, count * sizeof(float), cudaMemcpyDeviceToDevice)); });
}

}  // namespace

int main(int argc, char** argv) {
  const std::string what = argc == 3 ? argv[1] : "";
  const int n = argc == 3 ? std::atoi(argv[2]) : 0;
  if ((what != "float" && what != "double" && what != "copy") || n <= 0) {
    std::fprintf(stderr, "usage: ceilings float|double|copy N\n");
    return 2;
  }
  std::printf("%.6f\n", what == "float"    ? time_product<float>(n, cublasSgemm)
                        : what == "double" ? time_product<double>(n, cublasDgemm)
                                           : time_copy(n));
}
