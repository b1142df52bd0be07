// error: a pointer converted to another type

void f(int n, float *a, int k) {
#pragma scop
  for (int i = 0; i < n; i++) {
    a[i] = ((int *)a)[i];  // here
  }
#pragma endscop
}
