// The parser and the host's compiler define different macros.
// prints: 3
#include <stdio.h>

#ifdef _OPENMP
static const int width = 3;
#else
static const int width = 1;
#endif

int main(void) {
  int a[4] = {0};
#pragma scop
  for (int i = 0; i < 4; i++) a[i] += width;
#pragma endscop
  printf("%d\n", a[3]);
}
