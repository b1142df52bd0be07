// Each block leaves the sum of its share of `values` in `partial`.
__kernel void sum_blocks(__global float* partial, __global const float* values, int n,
                         __local float* sums) {
  const int lane = get_local_id(0);
  float sum = 0;
  for (int first = get_global_id(0) * run; first < n; first += get_global_size(0) * run) {
    for (int i = first; i < min(first + run, n); ++i) sum += values[i];
  }
  sums[lane] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lane != 0) return;
  for (int other = 1; other < get_local_size(0); ++other) sum += sums[other];
  partial[get_group_id(0)] = sum;
}

__kernel void sum_partials(__global float* total, __global const float* partial, int count) {
  float sum = 0;
  for (int i = 0; i < count; ++i) sum += partial[i];
  *total = sum;
}
