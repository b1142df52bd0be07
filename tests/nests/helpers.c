// Typedefs, enums, and helpers that take values and slices. parallel: 2
#include "report.h"

typedef float real;
enum mode { plain, doubled = 4 };
static const real weights[3] = {0.25f, 0.5f, 0.25f};

static inline int least(int a, int b) { return a < b ? a : b; }
static int index_of(int row, int column, int width) { return row * width + column; }

static real limited(real x) {
  if (x > 20) return 20;
  x -= 1;
  if (x < 0) return 0;
  return x;
}

static real dot(const real* a, const real* b, int n) {
  real sum = 0;
  for (int k = 0; k < n; k++) sum += a[k] * b[k] * weights[k % 3];
  return sum;
}

static void add_to(real* target, real amount) { *target += amount; }

static void run(int n, int d, enum mode mode, const real* points, real* gram) {
#pragma scop
  for (int i = 0; i < n; i++) {
    const real* row = points + i * d;
    for (int j = 0; j < least(n, i + 5); j++) {
      real value = dot(row, &points[j * d], d);
      add_to(&gram[index_of(i, j, n)], mode == doubled && value > 1 ? 2 * limited(value) : value);
    }
  }
#pragma endscop
}

int main(void) {
  real *points = NEW(real, 17 * 9), *gram = NEW(real, 17 * 17);
  FILL_REAL(points, 17 * 9);
  run(17, 9, doubled, points, gram);
  SHOW(gram, 17 * 17);
}
