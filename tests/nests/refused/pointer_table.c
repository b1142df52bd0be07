// error: keep the data in one block
void f(int n, float **rows) {  // here
#pragma scop
  for (int i = 0; i < n; i++) rows[i][0] = 1;
#pragma endscop
}
