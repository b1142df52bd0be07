// A scalar that is summed, overwritten, and never read after the region. parallel: 1
#include "report.h"

static void run(int n, const float* A, float* B) {
  float t = 1;
#pragma scop
  for (int i = 0; i < n; i++) {
    B[i] = 2 * A[i];
    t += A[i];
  }
  for (int i = 0; i < n; i++) t = B[i];
#pragma endscop
}

int main(void) {
  enum { n = 37 };
  float *A = NEW(float, n), *B = NEW(float, n);
  FILL_REAL(A, n);
  run(n, A, B);
  SHOW(B, n);
}
