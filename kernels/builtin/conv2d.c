#define TAPS 5

// An m by n image from a padded one and a square filter.
void conv2d(int m, int n, const float image[m + TAPS - 1][n + TAPS - 1],
            const float filter[TAPS][TAPS], float result[m][n]) {
#pragma scop
  for (int y = 0; y < m; y++) {
    for (int x = 0; x < n; x++) {
      float sum = 0;
      for (int dy = 0; dy < TAPS; dy++) {
        for (int dx = 0; dx < TAPS; dx++) sum += image[y + dy][x + dx] * filter[dy][dx];
      }
      result[y][x] = sum;
    }
  }
#pragma endscop
}
