// A polynomial of each row's sum. The fast kernel reads the matrix in panels of `Panel` rows, with
// the rows of one panel interleaved.
namespace rows {

__constant__ float coefficients[3];

template <typename T>
__device__ T polynomial(T x) {
  return (coefficients[2] * x + coefficients[1]) * x + coefficients[0];
}

template <typename T, int Panel>
__global__ void pack(T* packed, const T* matrix, int m, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= m) return;
  for (int j = 0; j < n; ++j)
    packed[(row / Panel * n + j) * Panel + row % Panel] = matrix[row * n + j];
}

template <typename T, int Panel, bool TwoSums>
__global__ void packed_sums(T* out, const T* packed, int m, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= m) return;
  const T* column = packed + row / Panel * n * Panel + row % Panel;
  T sums[2] = {};
  for (int j = 0; j < n; ++j) sums[TwoSums ? j % 2 : 0] += column[j * Panel];
  out[row] = polynomial(sums[0] + sums[1]);
}

template <typename T>
__global__ void plain_sums(T* out, const T* matrix, int m, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= m) return;
  T sum = 0;
  for (int j = 0; j < n; ++j) sum += matrix[row * n + j];
  out[row] = polynomial(sum);
}

}  // namespace rows
