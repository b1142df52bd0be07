// error: a region whose results nothing uses
void f(int n, const int *a) {
  int squares[n];
#pragma scop
  for (int i = 0; i < n; i++) squares[i] = a[i] * a[i];  // here
#pragma endscop
}
