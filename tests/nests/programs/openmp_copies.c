// With OpenMP, private variables keep their outer values, and a block runs once for each thread.
// note: 't' is private here
// prints: 7 6 3
#include <stdio.h>

int main(void) {
  int a[4] = {0}, t = 7, threads = 0;
#pragma scop
#pragma omp parallel for private(t)
  for (int i = 0; i < 4; i++) {
    t = 2 * i;
    a[i] = t;
  }
#pragma endscop
#pragma scop
#pragma omp parallel num_threads(3)
  {
#pragma omp atomic
    threads += 1;
  }
#pragma endscop
  printf("%d %d %d\n", t, a[3], threads);
}
