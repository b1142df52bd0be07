// C = A B, for row-major matrices.
void gemm(int m, int n, int k, const float A[m][k], const float B[k][n], float C[m][n]) {
#pragma scop
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++) {
      C[i][j] = 0;
      for (int p = 0; p < k; p++) C[i][j] += A[i][p] * B[p][j];
    }
  }
#pragma endscop
}
