// B is the transpose of the m by n matrix A.
void transpose(int m, int n, const float A[m][n], float B[n][m]) {
#pragma scop
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++) B[j][i] = A[i][j];
  }
#pragma endscop
}
