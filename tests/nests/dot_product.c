// A reduction into a scalar that is used after the region. parallel: 1
#include "report.h"

static double dot(int n, const double* restrict x, const double* restrict y) {
  double sum = 0.5;
#pragma scop
  for (int i = 0; i < n; i++) sum += x[i] * y[i];
#pragma endscop
  return sum;
}

int main(void) {
  double x[77], y[77];
  FILL_REAL(x, 77);
  FILL_REAL(y, 77);
  printf("%.17g\n", dot(77, x, y));
}
