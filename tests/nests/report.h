// What the test programs share: seeded contents, and results printed to the last bit.
#include <stdio.h>
#include <stdlib.h>

static unsigned next_random(void) {
  static unsigned state = 12345;
  state = state * 1664525u + 1013904223u;
  return state >> 12;
}

// Exactly `count` elements, so that a sanitizer sees any access beyond them.
#define NEW(type, count) ((type*)calloc(count, sizeof(type)))
#define FILL(data, count, limit) \
  for (long at = 0; at < (long)(count); ++at) (data)[at] = next_random() % (limit)
#define FILL_REAL(data, count) \
  for (long at = 0; at < (long)(count); ++at) (data)[at] = 0.5 + next_random() % 1000 / 997.0
#define SHOW(data, count) \
  for (long at = 0; at < (long)(count); ++at) printf("%.17g\n", (double)(data)[at])
