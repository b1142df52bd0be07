// error: a goto
void f(int n, int *a) {
#pragma scop
  for (int i = 0; i < n; i++) {
    if (a[i]) goto out;  // here
  }
#pragma endscop
out:;
}
