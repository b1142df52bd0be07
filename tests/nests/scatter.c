// Writes through an index array, in order and declared independent. parallel: 1
#include "report.h"

static void run(int n, const unsigned char* bin, int* counts, const int* to, const float* in,
                float out[n]) {
#pragma scop
  for (int i = 0; i < n; i++) counts[bin[i]]++;
#pragma warptune independent
  for (int i = 0; i < n; i++) out[to[i]] = in[i];
#pragma endscop
}

int main(void) {
  unsigned char bin[45];
  int to[45], *counts = NEW(int, 7);
  float in[45], out[45];
  FILL(bin, 45, 7);
  FILL_REAL(in, 45);
  for (int i = 0; i < 45; i++) to[i] = i * 7 % 45;
  run(45, bin, counts, to, in, out);
  SHOW(counts, 7);
  SHOW(out, 45);
}
