// y = A x, for a row-major m by n matrix.
void matvec(int m, int n, const float A[m][n], const float x[n], float y[m]) {
#pragma scop
  for (int i = 0; i < m; i++) {
    float sum = 0;
    for (int j = 0; j < n; j++) sum += A[i][j] * x[j];
    y[i] = sum;
  }
#pragma endscop
}
