// A dynamic-programming table, which must be skewed. parallel: 2
#include "report.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))

static void run(int m, int n, const char* s, const char* t, int d[m + 1][n + 1]) {
#pragma scop
  for (int i = 0; i <= m; i++)
    for (int j = 0; j <= n; j++)
      if (i == 0 || j == 0)
        d[i][j] = i + j;
      else
        d[i][j] = MIN(MIN(d[i - 1][j], d[i][j - 1]) + 1, d[i - 1][j - 1] + (s[i - 1] != t[j - 1]));
#pragma endscop
}

int main(void) {
  char s[26], t[33];
  int d[27][34];
  FILL(s, 26, 4);
  FILL(t, 33, 4);
  run(26, 33, s, t, d);
  SHOW(&d[0][0], 27 * 34);
}
