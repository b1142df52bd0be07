// error: the static variable 'calls'

void f(int n, float *a, int k) {
#pragma scop
  for (int i = 0; i < n; i++) {
    static int calls;  // here
  }
#pragma endscop
}
