// Local scalars and arrays, and declarations that outlive the region. parallel: 1
#include "report.h"

static void run(int n, int m, double in[n][m], double* out) {
  double t;
#pragma scop
  const int last = m - 1;
  double sums[n];
  for (int i = 0; i < n; i++) {
    double window[3] = {1, 2};
    double row[m];
    for (int j = 0; j <= last; j++) row[j] = in[i][j] * in[i][last - j];
    for (int k = 0; k < 3; k++) window[k] += in[i][k];
    sums[i] = window[0] - window[1] * window[2];
    for (int j = 0; j < m; j++) {
      t = row[j];
      sums[i] += t * t;
    }
  }
  for (int i = 0; i < n; i++) out[i] = sums[n - 1 - i];
#pragma endscop
  printf("%d %.17g\n", last, sums[2]);
}

int main(void) {
  double in[14][9], out[14];
  FILL_REAL(&in[0][0], 14 * 9);
  run(14, 9, in, out);
  SHOW(out, 14);
}
