// error: unknown pragma 'warptune parallel'
void f(int n, int *a) {
#pragma scop
#pragma warptune parallel  // here
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma endscop
}
