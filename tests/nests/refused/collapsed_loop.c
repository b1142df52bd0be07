// error: drop `collapse`
void f(int n, float a[n][n]) {
#pragma omp parallel for collapse(2)
  for (int i = 0; i < n; i++) {
#pragma scop
    for (int j = 0; j < n; j++) a[i][j] = 0;  // here
#pragma endscop
  }
}
