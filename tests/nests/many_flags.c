// Which elements are used depends on many flags. parallel: 1
#include "report.h"

#define N 37

static void taps(int n, int* a, const int* b, int f0, int f1, int f2, int f3, int f4, int f5) {
#pragma scop
  for (int i = 0; i < n; i++) {
    if (f0) a[i] += b[i];
    if (f1) a[i] += b[i + 3];
    if (f2) a[i] += b[i + 6];
    if (f3) a[i] += b[i + 9];
    if (f4) a[i] += b[i + 12];
    if (f5) a[i] += b[i + 15];
  }
#pragma endscop
}

int main(void) {
  static int a[N], b[N + 15];
  for (int set = 63; set > 0; set--) {
    for (int i = 0; i < N + 15; i++) b[i] = (i * 7 + set) % 23;
    taps(N, a, b, set & 1, -(set & 2), set & 4, -(set & 8), set & 16, set & 32);
  }
  SHOW(a, N);
  return 0;
}
