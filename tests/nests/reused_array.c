// A scratch row that each iteration refills, and whose last contents are used later. parallel: 3
#include "report.h"

static void mix(int l, int m, int n, double x[l][m][n], const double w[n][n], double row[n + 2]) {
#pragma scop
  for (int a = 0; a < l; a++) {
    for (int b = m - 1; b >= 0; b--) {
      for (int c = 0; c < n; c++) {
        row[c + 1] = 1;
        for (int d = 0; d < n; d++) row[c + 1] += x[a][b][d] * w[d][c];
      }
      for (int c = 0; c < n; c++) x[a][b][c] = row[n - c];
    }
  }
#pragma endscop
}

int main(void) {
  double x[3][5][10], w[10][10], row[12];
  FILL_REAL((double*)x, 150);
  FILL_REAL((double*)w, 100);
  FILL_REAL(row, 12);
  mix(3, 5, 10, x, w, row);
  SHOW((double*)x, 150);
  SHOW(row, 12);
}
