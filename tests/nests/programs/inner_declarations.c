// Declarations in and around a region that reuse a name.
// prints: 66 7 5
#include <stdio.h>

static int last = 50;
static int with_last(int x) { return x + last; }

static void run(int n, int a[n], int step) {
  const int k = 1;
  {
    const int k = 5;
    int n = a[0] + 4;
#pragma scop
    for (int i = 0; i < n; i++) a[i] = with_last(i) + step + k;
    int step = 6;
    for (int i = 0; i < n; i++) a[i] += step;
    int last = 7;
#pragma endscop
    printf("%d %d %d\n", a[3], last, k);
  }
}

int main(void) {
  int a[4] = {0};
  run(4, a, 2);
}
