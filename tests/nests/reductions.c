// Sums, products, extremes and bits, into scalars and arrays. parallel: 1
#include "report.h"

static void summarise(int n, int m, const int a[n][m], long rows[n], int columns[m], long out[6]) {
  unsigned product = 1, bits = 0;
  int least = 1000, most = -1000, count = 0;
#pragma scop
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) {
      product *= 2u * a[i][j] + 1;
      bits ^= a[i][j] * 7919u;
      least = a[i][j] < least ? a[i][j] : least;
      if (a[i][j] - i > most) most = a[i][j] - i;
      if (a[i][j] % 3 == 0) count++;
    }
  }
  for (int i = 0; i < n; i++) {
    for (int j = i / 2; j < m; j += 2) rows[i] = rows[i] - a[i][j] + 1L;
  }
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) columns[j] |= 1 << a[i][j] % 30;
  }
#pragma endscop
  out[0] = product, out[1] = bits, out[2] = least, out[3] = most, out[4] = count;
}

int main(void) {
  int a[11][75], columns[75] = {0};
  long rows[11] = {0}, out[6] = {0};
  FILL((int*)a, 11 * 75, 900);
  summarise(11, 75, a, rows, columns, out);
  SHOW(rows, 11);
  SHOW(columns, 75);
  SHOW(out, 6);
}
