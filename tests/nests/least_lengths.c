// Declared lengths that are shorter than what is used. parallel: 1
#include "report.h"

#define N 40

static void gather(int n, const int x[static 1], const int y[static 4], const int* at, int* out) {
#pragma scop
  for (int i = 0; i < n; i++) out[i] = x[at[i]] + 100 * y[at[i]];
#pragma endscop
}

static void from_local(int n, const int* at, int* out) {
  int table[n];
  for (int i = 0; i < n; i++) table[i] = 1000 + i;
  n /= 2;
#pragma scop
  for (int i = 0; i < n; i++) out[i] += table[at[i]];
#pragma endscop
}

int main(void) {
  int x[N], at[N], out[N];
  for (int i = 0; i < N; i++) x[i] = i * 3 % 17, at[i] = N - 1 - i;
  gather(N, x, x, at, out);
  from_local(N, at, out);
  SHOW(out, N);
  return 0;
}
