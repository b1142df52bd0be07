// error: the region from line 3 has no #pragma endscop
void f(int n, int *a) {
#pragma scop
#pragma scop  // here
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma endscop
}
