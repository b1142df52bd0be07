// error: keep its subscripts from being negative by a test of the loop counters
void f(int n, float *a) {
#pragma scop
  for (int i = 0; i < n; i++) if (a[i] > 0) a[i] += a[i - 1];  // here
#pragma endscop
}
