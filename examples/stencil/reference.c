void diffuse(real* next, const real* now, int width, int height, real rate) {
  for (int y = 1; y < height - 1; ++y) {
    for (int i = y * width + 1; i < (y + 1) * width - 1; ++i) {
      const real around = now[i - width] + now[i + width] + now[i - 1] + now[i + 1];
      next[i] = now[i] + rate * (around - 4 * now[i]);
    }
  }
}
