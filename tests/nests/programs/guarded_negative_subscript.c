// Only data keeps the subscripts from being negative, and in the second call it does not.
// prints: 155 9 0 -99
#include <stdio.h>

static void shift(int n, int* a, float* d, const float* u, const int* m) {
#pragma scop
  for (int i = 0; i < n; i++) {
    if (m[i] > 0) {
      a[i - 1] += m[i];
      d[i] = u[i] - u[i - 1];
    }
  }
#pragma endscop
}

int main(void) {
  int a[5] = {100}, inner[4] = {0, 9, 0, 0}, edge[4] = {55, 0, 0, 0};
  float u[5] = {100, 1, 2, 3, 4}, d[4] = {0};
  shift(4, a + 1, d, u + 1, inner);
  shift(4, a + 1, d, u + 1, edge);
  printf("%d %d %d %g\n", a[0], a[1], a[2], d[0]);
  return 0;
}
