// error: move it before the region
enum { K = 1 };
int f(int n, int* a) {
#pragma scop
  enum { K = 2 };  // here
  for (int i = 0; i < n; i++) a[i] = K;
#pragma endscop
  return K;
}
