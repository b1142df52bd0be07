// error: the call of 'puts'; move it out
#include <stdio.h>
void f(int n, float *a, int k) {
#pragma scop
  for (int i = 0; i < n; i++) {
    a[i] = puts("x");  // here
  }
#pragma endscop
}
