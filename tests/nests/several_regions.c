// Regions in two functions, one of them run several times. parallel: 1
#include "report.h"

static float field[64];
static int k;

static void smooth(int n, float* out) {
  for (int step = 0; step < 3; step++) {
#pragma scop
    for (k = 1; k < n - 1; k++) out[k] = field[k - 1] + field[k + 1] + step;
#pragma endscop
    printf("%g\n", out[5]);
#if 0
#pragma scop
#endif
#pragma scop
    for (k = 1; k < n - 1; k++) field[k] = out[k] / 2;
#pragma endscop
  }
}

static void square(int n, float* out) {
#pragma scop
  for (size_t i = 0; i < sizeof field / sizeof field[0]; i++) out[i % 64] = field[i] * n;
#pragma endscop
}

int main(void) {
  float out[64] = {0};
  FILL_REAL(field, 64);
  smooth(50, out);
  square(3, out);
  SHOW(out, 64);
}
