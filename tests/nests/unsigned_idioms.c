// Loops that rely on wrapping, and a counter that is read afterwards. parallel: 1
#include "report.h"

static int run(unsigned n, int* a, int* b) {
  int last, after;
#pragma scop
  for (unsigned i = 0; i < n; i++) b[i] = i - 3 < n / 2 ? a[i] : -1;
  for (size_t i = n; i-- > 1;) a[i - 1] += a[i];
  for (last = 0; last < (int)n && b[last] < 15; last++) b[last] += 2;
  for (after = 1; after < (int)n; after += 4) b[after] *= 3;
#pragma endscop
  return 100 * last + after;
}

int main(void) {
  int *a = NEW(int, 33), *b = NEW(int, 33);
  FILL(a, 33, 20);
  printf("%d\n", run(33, a, b));
  SHOW(a, 33);
  SHOW(b, 33);
}
