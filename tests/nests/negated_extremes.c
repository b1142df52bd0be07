// Negations within nested minima and maxima, in the ways that people write them. parallel: 1
#include "report.h"

#define N 70
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))

static int a[N], b[N], c[N], rows[N][4], out[9][N];
static long wide[N];

static int larger(int x, int y) { return x > y ? x : y; }

int main(void) {
  for (int i = 0; i < N; i++) {
    a[i] = i * 7 % 23 - 11, b[i] = i * 5 % 41 - 20, c[i] = i * 3 % 17 - 8, wide[i] = b[i];
    for (int k = 0; k < 4; k++) rows[i][k] = (i + 3) * (k + 5) % 31 - 15;
  }
#pragma scop
  for (int i = 0; i < N; i++) {
    out[0][i] = MAX(MAX(a[i], -b[i]), c[i]);
    out[1][i] = MIN(MIN(a[i], 0 - rows[i][0]), c[i]);
    out[2][i] = larger(larger(a[i], rows[i][1] * -1), c[i]);
    out[3][i] = MAX(MAX(a[i], ~rows[i][2] + 1), c[i]);
    int narrowed = -wide[i], taken = 0;
    out[4][i] = MAX(MAX(a[i], narrowed), c[i]);
    taken -= rows[i][3];
    out[5][i] = MIN(MIN(a[i], taken), c[i]);
    out[6][i] = MAX(MAX(a[i], -i), c[i]);
  }
#pragma endscop
#pragma scop
  for (int i = 0; i < N; i++) {
    int deepest = c[i];
    for (int k = 0; k < 4; k++) {
      if (-rows[i][k] > deepest) deepest = -rows[i][k];
    }
    out[7][i] = deepest;
    out[8][i] = a[MIN(MIN(c[i] + 60, -(b[i] - 21)), a[i] + 50)];
  }
#pragma endscop
  SHOW((int*)out, 9 * N);
  return 0;
}
