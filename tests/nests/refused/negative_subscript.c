// error: subscript 1 of 'a', which leaves the array

void f(int n, float *a, int k) {
#pragma scop
  for (int i = 0; i < n; i++) {
    a[i - 1] = 0;  // here
  }
#pragma endscop
}
