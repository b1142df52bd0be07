// A flat subscript may name one loop in both its row and its column. parallel: 1
#include "report.h"

static void run(int n, const float* A, float* trace) {
#pragma scop
  for (int i = 0; i < n; i++) trace[i] = A[i * n + i] + A[i * n + (n - 1 - i)];
#pragma endscop
}

int main(void) {
  enum { n = 19 };
  float *A = NEW(float, n* n), *trace = NEW(float, n);
  FILL_REAL(A, n * n);
  run(n, A, trace);
  SHOW(trace, n);
}
