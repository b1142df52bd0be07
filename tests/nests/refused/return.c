// error: a jump out of the region; set a flag

void f(int n, float *a, int k) {
#pragma scop
  for (int i = 0; i < n; i++) {
    if (a[i] < 0) return;  // here
  }
#pragma endscop
}
