// Variables without an address keep what the region leaves in them.
// prints: 20 4 14 4
#include <stdio.h>

struct tally {
  int sum, most;
};

static void run(register int n, register const int* a, register int factor) {
  register int i;
  register double total = 0;
  register struct tally t = {4, 0};
#pragma scop
  for (i = 0; i < n; i++) {
    total += factor * a[i];
    t.sum += a[i];
    if (a[i] > t.most) t.most = a[i];
  }
#pragma endscop
  printf("%g %d %d %d\n", total, i, t.sum, t.most);
}

int main(void) { run(4, (int[]){1, 2, 3, 4}, 2); }
