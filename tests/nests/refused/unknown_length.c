// error: declare it with its length, as in next[n]
void f(int n, int *next) {
#pragma scop
  for (int i = 0; i < n; i++) next[i] = next[next[i]];  // here
#pragma endscop
}
