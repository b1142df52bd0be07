// Qualified pointers and variable-length array parameters. parallel: 2
#include "report.h"

static void run(int m, int n, const float* const scale, const float A[restrict m][n],
                float (*B)[m]) {
#pragma scop
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) B[j][i] = A[i][j] * scale[j];
#pragma endscop
}

int main(void) {
  float scale[37], A[19][37], B[37][19];
  FILL_REAL(scale, 37);
  FILL_REAL(&A[0][0], 19 * 37);
  run(19, 37, scale, A, B);
  SHOW(&B[0][0], 19 * 37);
}
