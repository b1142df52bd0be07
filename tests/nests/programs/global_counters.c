// Global loop counters that are read after the region: by its caller, through a pointer, after a
// call in a macro, and after a jump. Only `idle` is dead.
// prints: 4 5 6 7 13
#include <stdio.h>

int by_caller, by_pointer, in_macro, idle;
static int after_jump;
static int* watched;

static void run(int n, int* a) {
#pragma scop
  for (by_caller = 0; by_caller < n; by_caller++) a[by_caller] += 1;
  for (by_pointer = 0; by_pointer < n + 1; by_pointer++) a[by_pointer] += 1;
  for (in_macro = 0; in_macro < n + 2; in_macro++) a[in_macro] += 1;
  for (after_jump = 0; after_jump < n + 3; after_jump++) a[after_jump] += 1;
  for (idle = 0; idle < n; idle++) a[idle] += 9;
#pragma endscop
}

static void watch(void) {
  by_pointer = 0;
  watched = &by_pointer;
}

static int jumping(int skip) {
  if (skip) goto end;
  after_jump = 0;
end:
  skip = 0;
  return after_jump;
}

#define RUN_AND_KEEP(kept) \
  {                        \
    in_macro = 0;          \
    run(4, a);             \
    kept = in_macro;       \
  }

int main(void) {
  int a[8] = {0}, kept;
  watch();
  by_caller = 0;
  RUN_AND_KEEP(kept)
  printf("%d %d %d %d %d\n", by_caller, *watched, kept, jumping(1), a[0]);
}
