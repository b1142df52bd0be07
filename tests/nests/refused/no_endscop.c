// error: #pragma scop has no #pragma endscop
void f(int n, int *a) {
#pragma scop  // here
  for (int i = 0; i < n; i++) a[i] = 0;
}
