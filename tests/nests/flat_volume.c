// Three dimensions, a halo and channels in flat arrays. parallel: 3
#include "report.h"

#define AT(z, y, x) (((z) * (ny + 2) + (y)) * (nx + 2) + (x))

static void run(long nz, long ny, long nx, const double* in, double* rgb) {
#pragma scop
  for (long z = 0; z < nz; z++)
    for (long y = 1; y <= ny; y++)
      for (long x = 1; x <= nx; x++)
        for (int c = 0; c < 3; c++)
          rgb[((z * ny + y - 1) * nx + x - 1) * 3 + c] =
              in[AT(z, y - 1, x)] * c + in[AT(z, y, x + 1)];
#pragma endscop
}

int main(void) {
  double *in = NEW(double, 4 * 9 * 13), *rgb = NEW(double, 4 * 7 * 11 * 3);
  FILL_REAL(in, 4 * 9 * 13);
  run(4, 7, 11, in, rgb);
  SHOW(rgb, 4 * 7 * 11 * 3);
}
