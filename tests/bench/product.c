// C = A B for row-major matrices of REAL, in the order of loops that suits the host's reference.
void product(int m, int n, int k, const REAL A[m][k], const REAL B[k][n], REAL C[m][n]) {
#pragma scop
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++) C[i][j] = 0;
    for (int p = 0; p < k; p++) {
      for (int j = 0; j < n; j++) C[i][j] += A[i][p] * B[p][j];
    }
  }
#pragma endscop
}
