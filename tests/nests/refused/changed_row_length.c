// error: whose row length comes from a variable that changes later
void f(int n, float a[n][n]) {  // here
  n--;
#pragma scop
  for (int i = 0; i < n; i++) a[i][i] = 1;
#pragma endscop
}
