// Tunes a kernel on this program's own data, then reads the winner.
//   tune_in_place results.db [options of `warptune tune`]
#include <iostream>
#include <numeric>
#include <warptune/warptune.hpp>

constexpr const char* source = R"(
__kernel void square(__global float* out, __global const float* in, int n) {
  const int first = get_global_id(0) * items;
  for (int i = first; i < min(n, first + items); ++i) out[i] = in[i] * in[i];
})";

int main(int argc, char** argv) try {
  if (argc < 2) return std::cerr << "usage: tune_in_place DATABASE [OPTION...]\n", 2;
  constexpr int64_t n = 3000;
  std::vector<float> in(n);
  std::iota(in.begin(), in.end(), 0.0F);
  std::vector<float> squares = in;
  for (float& value : squares) value *= value;

  const warptune::Results results = warptune::Job("square", "opencl", source)
                                        .size("n", n)
                                        .parameter("threads_x", {16, 64})
                                        .parameter("items", {1, 4})
                                        .input("in", in)
                                        .output("out", "n")
                                        .answer("out", squares)
                                        .launch("square", "threads_x", "n / items")
                                        .tune(argv[1], {argv + 2, argv + argc});
  const warptune::Winner winner = results.find("square", {{"n", n}});
  std::cout << winner->launches[0].grid[0] << " blocks of " << winner["threads_x"].integer
            << " threads, " << winner["items"].integer << " items each\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
