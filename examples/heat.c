// Heat spreads through a plate from its hot upper edge. Try:
//
//   warptune tune examples/heat.c
//   warptune emit examples/heat.c --best --target opencl -o tuned
//   cc tuned/*.c -lOpenCL -lm && ./a.out
#include <stdio.h>
#include <stdlib.h>

static float relaxed(const float* plate, int width, int y, int x) {
  const float* centre = &plate[y * width + x];
  return 0.25f * (centre[-width] + centre[width] + centre[-1] + centre[1]);
}

static void diffuse(int steps, int height, int width, float* plate, float* next) {
#pragma scop
  for (int step = 0; step < steps; step++) {
    for (int y = 1; y < height - 1; y++) {
      for (int x = 1; x < width - 1; x++) next[y * width + x] = relaxed(plate, width, y, x);
    }
    for (int y = 1; y < height - 1; y++) {
      for (int x = 1; x < width - 1; x++) plate[y * width + x] = next[y * width + x];
    }
  }
#pragma endscop
}

int main(void) {
  const int height = 300, width = 500;
  float* plate = calloc(height * width, sizeof *plate);
  float* next = calloc(height * width, sizeof *next);
  if (plate == NULL || next == NULL) return 1;
  for (int x = 0; x < width; x++) plate[x] = 100;
  diffuse(20, height, width, plate, next);
  for (int y = 0; y < 8; y++) printf("row %d: %.4f\n", y, plate[y * width + width / 2]);
  free(plate);
  free(next);
}
