// More parallel loops than a grid has axes, with sizes from macros. parallel: 3
#include "report.h"

#define BATCH 3
#define SIDE 7

static float in[BATCH][2][SIDE + 2][SIDE + 2], weights[4][2][3][3], out[BATCH][4][SIDE][SIDE];

int main(void) {
  const int taps = 3;
  typedef float accumulator;
  FILL_REAL(&in[0][0][0][0], sizeof in / sizeof(float));
  FILL_REAL(&weights[0][0][0][0], sizeof weights / sizeof(float));
#pragma scop
  for (int b = 0; b < BATCH; b++)
    for (int o = 0; o < 4; o++)
      for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
          accumulator sum = 0;
          for (int c = 0; c < 2; c++)
            for (int p = 0; p < taps; p++)
              for (int q = 0; q < taps; q++) sum += in[b][c][y + p][x + q] * weights[o][c][p][q];
          out[b][o][y][x] = sum > 9 ? sum : 0;
        }
#pragma endscop
  SHOW(&out[0][0][0][0], sizeof out / sizeof(float));
}
