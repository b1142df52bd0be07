// Fields that update each other in place, with a driven edge and an uneven reach. parallel: 2
#include "report.h"

static void advance(int steps, int m, int n, unsigned e[m][n], unsigned h[m][n],
                    const unsigned* drive) {
#pragma scop
  for (int t = 0; t < steps; t++) {
    for (int x = 0; x < n; x++) e[0][x] = drive[t];
    for (int y = 1; y < m; y++) {
      for (int x = 0; x < n - 2; x++) e[y][x] -= h[y][x + 2] - h[y - 1][x];
    }
    for (int y = 0; y < m - 1; y++) {
      for (int x = 1; x < n; x++) h[y][x] += e[y + 1][x] * 3 + e[y][x - 1];
    }
  }
#pragma endscop
}

int main(void) {
  unsigned e[11][23], h[11][23], drive[5];
  FILL((unsigned*)e, 253, 1000);
  FILL((unsigned*)h, 253, 1000);
  FILL(drive, 5, 1000);
  advance(5, 11, 23, e, h, drive);
  SHOW((unsigned*)e, 253);
  SHOW((unsigned*)h, 253);
}
