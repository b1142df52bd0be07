// while, do, switch, break, continue and return within statements. parallel: 2
#include "report.h"

static int find(const int* row, int n, int wanted) {
  for (int k = 0; k < n; k++) {
    if (row[k] == wanted) return k;
  }
  return -1;
}

static void run(int n, int a[n][n], int steps[n][n]) {
  int i, j, k, x;
#pragma scop
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++) {
      if (i == j) continue;
      x = a[i][j] + 1;
      int count = 0;
      while (x != 1) {
        x = x % 2 ? 3 * x + 1 : x / 2;
        if (++count > 50) break;
      }
      do {
        count += 2;
      } while (count % 3);
      for (k = 0; k < n; k++) {
        if (a[k][j] < 3) continue;
        if (a[k][j] > 17) break;
        count++;
      }
      switch (a[j][i] % 4) {
        case 0: count += 100;  // fall through
        case 1: count += 200; break;
        default: count = -count;
      }
      steps[i][j] = count + k + find(a[i], n, j);
    }
#pragma endscop
}

int main(void) {
  int a[15][15], steps[15][15] = {{0}};
  FILL(&a[0][0], 225, 20);
  run(15, a, steps);
  SHOW(&steps[0][0], 225);
}
