// Functions of math.h take the types that C gives them. parallel: 1
#include "report.h"

#include <math.h>

static void run(int n, const float* x, const int* k, double* y, long* z) {
#pragma scop
  for (int i = 0; i < n; i++) {
    y[i] = sqrt(x[i]) + sqrtf(x[i]) + fabs(k[i] - 5) + fmax(x[i], 1) + floor(M_PI * x[i]);
    z[i] = lround(x[i] * 10) + abs(k[i] - 7) + (isnan(x[i]) ? 100 : 0) + (x[i] < INFINITY) +
           (long)(1000 * (exp(x[i]) + pow(x[i], 3) + sinf(x[i])) / 977);
  }
#pragma endscop
}

int main(void) {
  float x[40];
  int k[40];
  double y[40];
  long z[40];
  FILL_REAL(x, 40);
  FILL(k, 40, 12);
  run(40, x, k, y, z);
  SHOW(y, 40);
  SHOW(z, 40);
}
