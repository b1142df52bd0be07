// Clamped, guarded and periodic subscripts stay within the arrays. parallel: 2
#include "report.h"

static int clamp(int x, int n) {
  if (x < 0) return 0;
  if (x >= n) return n - 1;
  return x;
}

static void run(int h, int w, const float* in, float* out, const float* line, float* all) {
#pragma scop
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float sum = x > 0 ? line[x - 1] : 0;
      for (int d = -1; d <= 1; d++) sum += in[clamp(y + d, h) * w + clamp(x - d, w)];
      if (x + 1 < w && line[x + 1] > 1) sum += in[(y + 1) % h * w + (x + w - 1) % w];
      out[y * w + x] = sum;
    }
  for (int i = 0; i < h * w; i++) all[i] += i;
#pragma endscop
}

int main(void) {
  float *in = NEW(float, 11 * 18), *out = NEW(float, 11 * 18), *line = NEW(float, 18),
        *all = NEW(float, 11 * 18);
  FILL_REAL(in, 11 * 18);
  FILL_REAL(line, 18);
  run(11, 18, in, out, line, all);
  SHOW(out, 11 * 18);
  SHOW(all, 11 * 18);
}
