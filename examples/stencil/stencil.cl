#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// One step of diffusion. Each thread takes `rows` points of a column, and keeps the last two.
__kernel void diffuse(__global real* next, __global const real* now, int width, int height,
                      real rate) {
  const int x = get_global_id(0) + 1;
  const int top = get_global_id(1) * rows + 1;
  if (x >= width - 1 || top >= height - 1) return;
  real above = now[(top - 1) * width + x];
  real here = now[top * width + x];
#pragma unroll rows
  for (int y = top; y < top + rows; ++y) {
    if (y >= height - 1) break;
    const real below = now[(y + 1) * width + x];
    const real sides = now[y * width + x - 1] + now[y * width + x + 1];
    next[y * width + x] = here + rate * (above + below + sides - 4 * here);
    above = here;
    here = below;
  }
}
