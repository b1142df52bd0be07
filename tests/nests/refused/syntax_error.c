// error: expected

void f(int n, float *a, int k) {
#pragma scop
  for (int i = 0; i < n; i++) {
    a[i] = ;  // here
  }
#pragma endscop
}
