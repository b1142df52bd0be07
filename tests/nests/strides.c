// Loops that step by more than one, or backwards. parallel: 1
#include "report.h"

static void run(int n, int a[n], int b[n][n]) {
  int i, j;
#pragma scop
  for (i = n - 1; i >= 0; i -= 3)
    for (j = n - 2; j > i; --j) b[i][j] += b[i][j + 1];
  for (i = 1; i != n; i = i + 1) a[i] += i;
  for (i = 2; n > i; i += 4) a[i] *= 2;
#pragma endscop
  for (i = 0; i < n; i++) a[i] += 1;
}

int main(void) {
  int a[29], b[29][29];
  FILL(a, 29, 100);
  FILL(&b[0][0], 29 * 29, 100);
  run(29, a, b);
  SHOW(a, 29);
  SHOW(&b[0][0], 29 * 29);
}
