// Relaxes the interior of a grid towards the mean of its neighbours. Each step goes from `grid` to
// `next` and back.
void jacobi2d(int steps, int n, float grid[n][n], float next[n][n]) {
#pragma scop
  for (int step = 0; step < steps; step++) {
    for (int y = 1; y < n - 1; y++) {
      for (int x = 1; x < n - 1; x++) {
        next[y][x] = 0.25f * (grid[y - 1][x] + grid[y + 1][x] + grid[y][x - 1] + grid[y][x + 1]);
      }
    }
    for (int y = 1; y < n - 1; y++) {
      for (int x = 1; x < n - 1; x++) {
        grid[y][x] = 0.25f * (next[y - 1][x] + next[y + 1][x] + next[y][x - 1] + next[y][x + 1]);
      }
    }
  }
#pragma endscop
}
