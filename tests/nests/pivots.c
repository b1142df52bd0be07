// Each step changes the row and the column that it reads. parallel: 1
#include "report.h"

static void relax(int n, unsigned d[n][n]) {
#pragma scop
  for (int via = 0; via < n; via++) {
    for (int from = 0; from < n; from++) {
      for (int to = 0; to < n; to++) d[from][to] += d[from][via] ^ d[via][to] >> 1;
    }
  }
#pragma endscop
}

int main(void) {
  unsigned d[9][9];
  FILL((unsigned*)d, 81, 1000);
  relax(9, d);
  SHOW((unsigned*)d, 81);
}
