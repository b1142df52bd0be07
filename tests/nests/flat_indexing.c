// Flat subscripts are recovered to rows and columns. parallel: 2
#include "report.h"

static void run(int m, int n, int lda, const float* A, const float* B, float* C) {
#pragma scop
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      const int at = i * n + j;
      C[at] = A[i * lda + j] + B[(i + 1) * n - 1 - j];
    }
#pragma endscop
}

int main(void) {
  enum { m = 13, n = 21, lda = 30, used = (m - 1) * lda + n };
  float *A = NEW(float, used), *B = NEW(float, m* n), *C = NEW(float, m* n);
  FILL_REAL(A, used);
  FILL_REAL(B, m * n);
  run(m, n, lda, A, B, C);
  SHOW(C, m * n);
}
