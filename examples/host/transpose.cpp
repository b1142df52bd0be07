// A program that runs and times its own code, on Google Benchmark. It exits with 1 if it is wrong.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace {

void transpose(benchmark::State& state) {
  std::vector<int> from(SIDE * SIDE);
  std::vector<int> to(SIDE * SIDE);
  for (int i = 0; i < SIDE * SIDE; ++i) from[i] = i;
  for (auto unused : state) {
    for (int top = 0; top < SIDE; top += TILE) {
      for (int column = 0; column < SIDE; ++column) {
        for (int row = top; row < std::min(top + TILE, SIDE); ++row)
          to[column * SIDE + row] = from[row * SIDE + column];
      }
    }
    benchmark::ClobberMemory();
  }
  for (int i = 0; i < SIDE * SIDE; ++i) {
    if (to[i] != from[i % SIDE * SIDE + i / SIDE]) std::exit(1);
  }
}

}  // namespace

BENCHMARK(transpose);
BENCHMARK_MAIN();
