// Rows that are updated in shared memory, tile after tile. parallel: 2
#include "report.h"

static void run(int m, int n, int a[m][n], int b[n][m]) {
#pragma scop
  for (int i = 0; i < m; i++)
    for (int j = 2; j < n; j++) {
      a[i][j] += a[i][j - 1] - a[i][j - 2] / 2;
      b[j][i] = a[i][j];
    }
#pragma endscop
}

int main(void) {
  static int a[37][41], b[41][37];
  FILL(&a[0][0], 37 * 41, 10);
  run(37, 41, a, b);
  SHOW(&a[0][0], 37 * 41);
  SHOW(&b[0][0], 37 * 41);
}
