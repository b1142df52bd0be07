// error: #pragma endscop has no #pragma scop
void f(int n, int *a) {
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma endscop  // here
}
