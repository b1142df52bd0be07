// Pointers to structs that hold sizes, arrays and pointers. parallel: 2
#include "report.h"

struct matrix {
  int rows, columns;
  float* data;
};

struct settings {
  float gain;
  float bias[4];
  int calls;
};

static float get(const struct matrix* m, int i, int j) { return m->data[i * m->columns + j]; }

static void run(const struct matrix* a, struct matrix b, struct settings* s, const int* shift) {
#pragma scop
  s->calls++;
  for (int i = 0; i < a->rows; i++)
    for (int j = *shift; j < a->columns; j++)
      b.data[i * b.columns + j] = get(a, i, j - *shift) * s->gain + s->bias[j & 3];
#pragma endscop
}

int main(void) {
  struct matrix a = {9, 14, NEW(float, 9 * 14)}, b = {9, 16, NEW(float, 9 * 16)};
  struct settings s = {1.5f, {1, 2, 3, 4}, 6};
  const int shift = 2;
  FILL_REAL(a.data, 9 * 14);
  run(&a, b, &s, &shift);
  printf("%d\n", s.calls);
  SHOW(b.data, 9 * 16);
}
