// error: the recursive call of 'fib'; write it as a loop
static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }  // here
void f(int n, int *a) {
#pragma scop
  for (int i = 0; i < n; i++) a[i] = fib(i);
#pragma endscop
}
