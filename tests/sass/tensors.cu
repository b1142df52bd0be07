// Products on tensor cores against the host's. The elements are small integers, so all is exact.

#include <cuda_bf16.h>
#include <mma.h>

#include "tests/sass/common.cuh"

using namespace nvcuda::wmma;

/// Every matrix has this many elements from one row or column to the next.
constexpr int pitch = 32, size = pitch * pitch;

template <typename Element, typename Sum>
void check(void (*kernel)(const Element*, const Element*, Sum*), int m, int n, int k,
           bool a_by_rows, bool b_by_rows, int times) {
  Element *a = managed<Element>(size), *b = managed<Element>(size);
  Sum* c = managed<Sum>(size);
  double expected[size];
  for (int i = 0; i < size; ++i) {
    a[i] = int(generator() % 9) - 4;
    b[i] = int(generator() % 9) - 4;
    c[i] = expected[i] = int(generator() % 9) - 4;
  }
  kernel<<<1, 32>>>(a, b, c);
  finish_kernels();
  const auto at = [](const Element* matrix, bool by_rows, int row, int column) -> float {
    return matrix[by_rows ? row * pitch + column : column * pitch + row];
  };
  for (int row = 0; row < m; ++row) {
    for (int column = 0; column < n; ++column) {
      double& sum = expected[row * pitch + column];
      for (int i = 0; i < k; ++i)
        sum += times * at(a, a_by_rows, row, i) * at(b, b_by_rows, i, column);
      EXPECT(float(c[row * pitch + column]) == sum, "for %dx%dx%d of %zu bytes", m, n, k,
             sizeof(Element));
    }
  }
}

/// Adds the product twice: from global memory, and from shared memory.
template <typename Precision, typename Element, typename Sum, int m, int n, int k, typename LayoutA,
          typename LayoutB>
__global__ void by_wmma(const Element* a, const Element* b, Sum* c) {
  __shared__ __align__(32) Element near_a[size], near_b[size];
  for (int i = threadIdx.x; i < size; i += 32) near_a[i] = a[i], near_b[i] = b[i];
  __syncthreads();
  fragment<matrix_a, m, n, k, Precision, LayoutA> left;
  fragment<matrix_b, m, n, k, Precision, LayoutB> right;
  fragment<accumulator, m, n, k, Sum> sum;
  load_matrix_sync(sum, c, pitch, mem_row_major);
  load_matrix_sync(left, a, pitch);
  load_matrix_sync(right, b, pitch);
  mma_sync(sum, left, right, sum);
  load_matrix_sync(left, near_a, pitch);
  load_matrix_sync(right, near_b, pitch);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(c, sum, pitch, mem_row_major);
}

template <typename Precision, typename Element, typename Sum, int m, int n, int k>
void check_wmma() {
  check(by_wmma<Precision, Element, Sum, m, n, k, row_major, row_major>, m, n, k, true, true, 2);
  check(by_wmma<Precision, Element, Sum, m, n, k, col_major, col_major>, m, n, k, false, false, 2);
}

/// The shapes of 16 x 8 that only PTX has. A is stored by rows and B by columns.
template <typename Element, typename Sum, int k>
__global__ void by_mma(const Element* a, const Element* b, Sum* c) {
  using Unit = std::conditional_t<sizeof(Element) == 8, double, unsigned>;
  constexpr int stride = pitch * sizeof(Element) / sizeof(Unit);
  const int group = threadIdx.x / 4, member = threadIdx.x % 4;
  const auto x = [&](int i) {
    return reinterpret_cast<const Unit*>(a)[(group + i % 2 * 8) * stride + member + i / 2 * 4];
  };
  const auto y = [&](int i) {
    return reinterpret_cast<const Unit*>(b)[group * stride + member + i * 4];
  };
  Sum *top = c + group * pitch + 2 * member, *bottom = top + 8 * pitch;
#define MMA(shape, factors, kind, ...)                                      \
  asm("mma.sync.aligned." shape " {%0,%1,%2,%3}," factors ",{%0,%1,%2,%3};" \
      : kind(top[0]), kind(top[1]), kind(bottom[0]), kind(bottom[1])        \
      : __VA_ARGS__)
  if constexpr (std::is_same_v<Element, half>) {
    MMA("m16n8k8.row.col.f32.f16.f16.f32", "{%4,%5},{%6}", "+f", "r"(x(0)), "r"(x(1)), "r"(y(0)));
  } else if constexpr (std::is_same_v<Element, float>) {
    MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "{%4,%5,%6,%7},{%8,%9}", "+f", "r"(x(0)), "r"(x(1)),
        "r"(x(2)), "r"(x(3)), "r"(y(0)), "r"(y(1)));
  } else if constexpr (k == 4) {
    MMA("m16n8k4.row.col.f64.f64.f64.f64", "{%4,%5},{%6}", "+d", "d"(x(0)), "d"(x(1)), "d"(y(0)));
  } else if constexpr (k == 8) {
    MMA("m16n8k8.row.col.f64.f64.f64.f64", "{%4,%5,%6,%7},{%8,%9}", "+d", "d"(x(0)), "d"(x(1)),
        "d"(x(2)), "d"(x(3)), "d"(y(0)), "d"(y(1)));
  } else {
    MMA("m16n8k16.row.col.f64.f64.f64.f64", "{%4,%5,%6,%7,%8,%9,%10,%11},{%12,%13,%14,%15}", "+d",
        "d"(x(0)), "d"(x(1)), "d"(x(2)), "d"(x(3)), "d"(x(4)), "d"(x(5)), "d"(x(6)), "d"(x(7)),
        "d"(y(0)), "d"(y(1)), "d"(y(2)), "d"(y(3)));
  }
}

template <typename Element, typename Sum, int k>
void check_mma() {
  check(by_mma<Element, Sum, k>, 16, 8, k, true, false, 1);
}

int main() {
  check_wmma<half, half, float, 16, 16, 16>();
  check_wmma<half, half, float, 8, 32, 16>();
  check_wmma<half, half, half, 16, 16, 16>();
  check_wmma<half, half, half, 32, 8, 16>();
  check_wmma<nv_bfloat16, nv_bfloat16, float, 16, 16, 16>();
  check_wmma<precision::tf32, float, float, 16, 16, 8>();
  check_wmma<double, double, double, 8, 8, 4>();
  check_mma<half, float, 8>();
  check_mma<float, float, 8>();
  check_mma<double, double, 4>();
  check_mma<double, double, 8>();
  check_mma<double, double, 16>();
  return failures != 0;
}
