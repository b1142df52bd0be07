// error: a pointer that moves

void f(int n, float *a, float *b) {
#pragma scop
  for (int i = 0; i < n; i++) {
    *b++ = a[i];  // here
  }
#pragma endscop
}
