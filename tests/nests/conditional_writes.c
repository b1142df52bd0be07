// Writes that may not happen stay in their order. parallel: 2
#include "report.h"

static int run(int n, int a[n][n], int* last, float alpha) {
  int found = -1, kept = 5;
#pragma scop
  for (int j = 0; j < n; j++) {
    last[j] = -1;
    for (int i = n - 1; i >= 0; i--)
      if (a[i][j] > 6) last[j] = i;
    if (a[0][j] < 3) last[j] = -2;
  }
  for (int i = 0; i < n; i++) {
    if (a[i][i] == 4) found = i;
    if (a[i][0] > 4) kept = a[i][1];
    a[i][2] = kept;
  }
  if (alpha > 0.5f) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) a[i][j] *= 2;
  } else {
    a[0][0] = 0;
  }
#pragma endscop
  return found;
}

int main(void) {
  int a[23][23], last[23];
  FILL(&a[0][0], 23 * 23, 9);
  printf("%d\n", run(23, a, last, 1));
  SHOW(last, 23);
  SHOW(&a[0][0], 23 * 23);
}
