// size_t and 64-bit bounds and values. parallel: 2
#include "report.h"

#include <stdint.h>

static void run(size_t rows, size_t columns, int64_t base, const uint64_t* in, uint64_t* out) {
#pragma scop
  for (size_t i = 1; i < rows - 1; i++)
    for (int64_t j = base; j < base + (int64_t)columns; j++)
      out[i * columns + (j - base)] = (in[(i - 1) * columns + (j - base)] << 20) + j + rows;
#pragma endscop
}

int main(void) {
  uint64_t *in = NEW(uint64_t, 11 * 23), *out = NEW(uint64_t, 11 * 23);
  FILL(in, 11 * 23, 1000);
  run(11, 23, 5000000000, in, out);
  SHOW(out, 11 * 23);
}
