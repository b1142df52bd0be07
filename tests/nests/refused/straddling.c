// error: must be whole statements of one block
void f(int n, int *a) {
#pragma scop  // here
  for (int i = 0; i < n; i++) {
    a[i] = 0;
#pragma endscop
  }
}
