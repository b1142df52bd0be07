// A team shares the loop of a region, which must be run once; so must it with no team.
// note: within an `omp parallel` of several threads the original loops run
// prints: 2 2
#include <stdio.h>

static void run(int n, int* a) {
#pragma omp for
#pragma scop
  for (int i = 0; i < n; i++) a[i] += 1;
#pragma endscop
}

int main(void) {
  int a[8] = {0};
#pragma omp parallel num_threads(3)
  run(8, a);
  run(8, a);
  printf("%d %d\n", a[0], a[7]);
}
