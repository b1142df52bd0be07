// error: 'long double', which GPUs lack; use float

void f(int n, float *a, long double *b) {
#pragma scop
  for (int i = 0; i < n; i++) {
    a[i] = a[i] * 2.0L;  // here
  }
#pragma endscop
}
