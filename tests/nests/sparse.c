// Bounds and subscripts that come from data, on bare pointers. parallel: 1
#include "report.h"

static void run(int n, const int* start, const int* column, const double* value, const double* x,
                double* y) {
#pragma scop
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = start[i]; k < start[i + 1]; k++) {
      if (column[k] >= 0) sum += value[k] * x[column[k]];
    }
    y[i] = sum;
  }
#pragma endscop
}

int main(void) {
  int* start = NEW(int, 31);
  for (int i = 0; i < 30; i++) start[i + 1] = start[i] + next_random() % 5;
  int* column = NEW(int, start[30]);
  double *value = NEW(double, start[30]), *x = NEW(double, 12), *y = NEW(double, 30);
  FILL(column, start[30], 12);
  FILL_REAL(value, start[30]);
  FILL_REAL(x, 12);
  column[3] = -9999;
  run(30, start, column, value, x, y);
  SHOW(y, 30);
}
