// Each expression is compiled for both sides, and run on random and extreme values.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <cstring>
#include <limits>

#include "tests/sass/common.cuh"

constexpr int count = 4096;

template <typename T, typename Result, typename Function>
__global__ void apply(const T* a, const T* b, Result* results, Function function) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  results[i] = function(a[i], b[i]);
}

template <typename T>
T sample(int extreme) {
  using Limits = std::numeric_limits<T>;
  const T extremes[] = {0,
                        -T(0),
                        1,
                        T(-1),
                        Limits::max(),
                        Limits::lowest(),
                        Limits::min(),
                        Limits::denorm_min(),
                        Limits::infinity(),
                        Limits::quiet_NaN()};
  if (extreme >= 0) return extremes[extreme];
  const uint64_t bits = generator();
  T value;
  std::memcpy(&value, &bits, sizeof value);
  if constexpr (Limits::is_integer) return value >> generator() % (8 * sizeof value);
  return generator() % 4 == 0 ? value : std::ldexp(int(bits) / 2e9, int(generator() % 12) - 4);
}

template <typename T, typename Function>
void compare(const char* text, double ulps, Function function) {
  using Result = decltype(function(T(), T()));
  T *a = managed<T>(count), *b = managed<T>(count);
  Result* results = managed<Result>(count);
  for (int i = 0; i < count; ++i) {
    a[i] = sample<T>(i < 100 ? i / 10 : -1);
    b[i] = sample<T>(i < 100 ? i % 10 : -1);
  }
  apply<<<count / 128, 128>>>(a, b, results, function);
  finish_kernels();
  for (int i = 0; i < count; ++i) {
    using Limits = std::numeric_limits<Result>;
    const long double expected = function(a[i], b[i]), actual = results[i];
    const long double room = ulps * (Limits::epsilon() * fabsl(expected) + Limits::denorm_min());
    EXPECT(actual == expected || (std::isnan(actual) && std::isnan(expected)) ||
               (std::isfinite(expected) && fabsl(actual - expected) <= room),
           "for %s of %.20Lg and %.20Lg: %.20Lg, not %.20Lg", text, (long double)a[i],
           (long double)b[i], actual, expected);
  }
}

#define COMPARE(T, ulps, ...) \
  compare<T>(#T " " #__VA_ARGS__, ulps, [] __host__ __device__(T a, T b) { return __VA_ARGS__; })

#ifdef __CUDA_ARCH__
#define EITHER(on_device, on_host) on_device
#else
#define EITHER(on_device, on_host) on_host
#endif

template <typename T>
void integers() {
  using Bits = std::make_unsigned_t<T>;
  COMPARE(T, 0, T(b == 0 || b == T(-1) ? 0 : a / b));
  COMPARE(T, 0, T(b == 0 || b == T(-1) ? 0 : a % b));
  COMPARE(T, 0, T(a / 7 ^ b % 1000));
  COMPARE(T, 0, Bits(Bits(a) * Bits(b) - Bits(a) - (Bits(b) << 3) + 5));
  COMPARE(T, 0, T(a >> (b & (8 * sizeof a - 1)) ^ Bits(b) << (a & (8 * sizeof a - 1))));
  COMPARE(T, 0, T((a < b ? a : b) ^ (a >= 5 && b != 3) ^ (a > 9 ? a : 9)));
  COMPARE(T, 0, float(a));
  COMPARE(T, 0, double(a) + (signed char)(b >> 8) + (unsigned short)(b));
}

template <typename T>
void reals() {
  COMPARE(T, 0, a / b);
  COMPARE(T, 0, sqrt(a));
  COMPARE(T, 0, fma(a, b, -fabs(a)));
  COMPARE(T, 0, a != a || b != b ? T(0) : fmin(a, b) - fmax(a, T(2)));
  COMPARE(T, 0, floor(a) - ceil(b) + rint(a) + trunc(b));
  COMPARE(T, 0, fmod(a, b));
  COMPARE(T, 0, fabs(a) < 1e9 && fabs(b) < 1e18 ? int(a) + (long long)(b) : 0);
  COMPARE(T, 0, float(a) + double(b));
  COMPARE(T, 3, exp(a));
  COMPARE(T, 3, log(a));
  COMPARE(T, 3, sin(a));
  COMPARE(T, 3, tanh(a));
  COMPARE(T, 4, atan2(a, b));
  COMPARE(T, 5, pow(a, b));
}

template <typename Half, typename Pair>
void halves() {
  COMPARE(float, 0, float(Half(a)));
  COMPARE(double, 0, float(Half(a)));
  COMPARE(short, 0, float(Half(int(a))));
  COMPARE(float, 0, float(Half(a) + -Half(b)));
  COMPARE(float, 0, float(Half(a) * Half(b)));
  COMPARE(float, 0,
          float(EITHER(__hfma(Half(a), Half(b), Half(b)),
                       Half(double(Half(a)) * double(Half(b)) + double(Half(b))))));
  COMPARE(float, 0, fabsf(a) < 1e4f ? int(__half(a)) + float(__float2half_rz(b)) : 0);
  COMPARE(float, 0, float((Pair(Half(a), Half(b)) * Pair(Half(3.f), Half(a))).y));
  COMPARE(float, 0, float(__hmax(Half(a), Half(b))) + (Half(a) < Half(b)));
}

int main() {
  integers<int>();
  integers<unsigned>();
  integers<long long>();
  integers<unsigned long long>();
  COMPARE(
      unsigned, 0,
      EITHER(__popc(a) + 64 * __clz(b), __builtin_popcount(a) + 64 * (b ? __builtin_clz(b) : 32)));
  COMPARE(unsigned, 0,
          EITHER(__ffs(a) + __byte_perm(b, 0, 0x0123), __builtin_ffs(a) + __builtin_bswap32(b)));
  COMPARE(unsigned long long, 0, (unsigned long long)((unsigned __int128)a * b >> 64));
  COMPARE(unsigned, 0, EITHER(__dp4a(a, 0x01000003u, b), (a >> 24) + 3 * (a & 255) + b));
  COMPARE(unsigned, 0,
          EITHER(__usad(a, b, 2) ^ __brev(a) << 31, (a < b ? b - a : a - b) + 2 ^ a & 1u << 31));
  COMPARE(float, 0,
          fabsf(a) < 9 ? EITHER(__fadd_rd(a, 8388608.f * 1.5f), floorf(a) + 8388608.f * 1.5f) : 0);
  reals<float>();
  reals<double>();
  halves<__half, __half2>();
  halves<__nv_bfloat16, __nv_bfloat162>();
  return failures != 0;
}
