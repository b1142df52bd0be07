// error: whose extent the region computes
int f(int n, const int* a) {
#pragma scop
  n = n * 2;
  int t[n];  // here
  for (int i = 0; i < 4; i++) t[i] = a[i];
#pragma endscop
  return t[3];
}
