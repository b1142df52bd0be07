// error: rename it
int f(int n, int* a, int x) {
  {
#pragma scop
    for (int i = 0; i < n; i++) a[i] = x;
    int x = a[0] + 1;  // here
#pragma endscop
    return x;
  }
}
