// Each way to write a loop's pragma goes with its loop, and the loops are offloaded.
// options: --function run
// prints: 28 126 1
#include <omp.h>
#include <stdio.h>

#ifdef _OPENMP
#define PRAGMA(text) _Pragma(#text)
#define PARALLEL(clauses) PRAGMA(omp parallel for clauses)
#else
#define PARALLEL(clauses)
#endif

static int run(int n, int* a) {
  int i, t, sum = 0;
#pragma omp parallel for private(t)
  for (i = 0; i < n; i++) {
    t = 2 * i;
    a[i] += t;
  }
  fflush(stdout);
#ifdef _OPENMP
#pragma omp parallel for
#endif
  for (i = 0; i < n; i++) a[i] += i;
  fflush(stdout);
  PARALLEL(schedule(static))
  for (i = 0; i < n; i++) a[i] += 1;
  fflush(stdout);
#pragma omp parallel
  {
#pragma omp for reduction(+ : sum)
    for (i = 0; i < n; i++) sum += a[i];
#pragma omp single
    a[n - 1] += 3;
  }
  fflush(stdout);
#pragma GCC ivdep
  for (i = 0; i < n; i++) sum += 1;
  return sum;
}

int main(void) {
  int a[9] = {0};
  const int sum = run(9, a);
  printf("%d %d %d\n", a[8], sum, omp_get_max_threads() > 0);
}
