// Promotions and conversions keep their meaning. parallel: 1
#include "report.h"

#include <stdbool.h>

static unsigned char narrowed(int x) { return x; }
static float single(double x) { return x; }

static void run(int n, unsigned limit, const signed char* a, const unsigned short* b,
                const float* f, bool* flags, unsigned char* bytes, double* out) {
#pragma scop
  for (int i = 0; i < n; i++) {
    bool set = f[i] - 1;
    flags[i] = b[i] & 6;
    flags[i] += a[i] > 0;
    bytes[i] += a[i] * 3.7;
    bytes[i] >>= 1;
    short wrapped = b[i] * 3;
    out[i] = (i - 5 < limit) + a[i] / 2 + a[i] % 3 + (a[i] >> 1) + -b[i] + set + wrapped;
    out[i] += (f[i] ? 1 / 2 : 9) + f[i] * 0.1 + f[i] * 0.1f + (float)i / 3 + ~bytes[i] + 'a';
    out[i] += narrowed(b[i]) + single(i / 7.0) * 3.0 + (unsigned)a[i] / 4096 + sizeof(short);
  }
#pragma endscop
}

int main(void) {
  signed char a[50];
  unsigned short b[50];
  float f[50];
  bool flags[50];
  unsigned char bytes[50];
  double out[50];
  for (int i = 0; i < 50; i++) a[i] = i - 25, bytes[i] = 100 + i;
  FILL(b, 50, 65536);
  FILL_REAL(f, 50);
  run(50, 20, a, b, f, flags, bytes, out);
  SHOW(flags, 50);
  SHOW(bytes, 50);
  SHOW(out, 50);
}
