// The parts of scripts/gpu-check that time loop nests beside other programs.

#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

class NestBench : public ::testing::Test {
 protected:
  void script(const std::string& name, const std::string& text) const {
    box_.output({"chmod", "+x", box_.write(name, "#!/bin/sh\n" + text + "\n")});
  }

  Completed bench(const Words& arguments) const {
    const std::string folder = std::filesystem::path(built_path("warptune")).parent_path();
    return box_.run(Words{source_path("tests/bench/nest_bench"), folder, "cuda"} + arguments);
  }

  const Sandbox box_;
  const OnStage on_{Stage::sass};
};

TEST_F(NestBench, GivesTheGeometricMeanAgainstEachPeer) {
  box_.write("times", "a untuned 1\na other 8+\nb untuned 4\nb tuned 1\nb other 2\nc other 5\n");
  const std::string table = bench({"table", "times"}).out;
  EXPECT_THAT(table,
              HasSubstr("untuned against other: 2.00x, the geometric mean of 2; slower in 1"));
  EXPECT_THAT(table,
              HasSubstr("\ntuned against other: 2.00x, the geometric mean of 1; slower in 0"));
}

TEST_F(NestBench, ThePeersPartCountsTheGapsBetweenLaunches) {
  box_.output({"mkdir", "nests", "peer", "blind"});
  box_.write("nests/twice.c", R"(int a[9];
int main(void) {
#pragma scop
  for (int i = 0; i < 9; i++) a[i] += i;
#pragma endscop
  return a[0];
})");
  box_.write("app.cu", R"(__global__ void add(int *a, int i) { a[i] += i; }
int main() {
  int *a, result[9];
  cudaMalloc(&a, sizeof result);
  for (int i = 0; i < 9; ++i) add<<<1, 1>>>(a, i);
  cudaMemcpy(result, a, sizeof result, cudaMemcpyDeviceToHost);
})");
  box_.output({"nvcc", "-arch=sm_90", "app.cu", "-o", "peer/twice"});
  script("blind/twice", "");
  const Completed done =
      box_.run({source_path("scripts/gpu-check"), "peers", "--quick", "--programs", "nests",
                "--peer", "other=peer", "--peer", "blind=blind"});
  // In the model, nine launches take nearly nine times as long as one.
  EXPECT_THAT(done.out, ::testing::ContainsRegex("untuned against other: [5-9][.][0-9]+x"));
  EXPECT_THAT(done.out, ::testing::ContainsRegex("\ntuned against other: [5-9][.][0-9]+x"));
  EXPECT_THAT(done.out, HasSubstr("no launch was seen; is it linked with -cudart shared?"));
  EXPECT_EQ(done.status, 1);
}

TEST_F(NestBench, ComparesAWinnerWithACeiling) {
  EXPECT_EQ(bench({"tune", "transpose", "m=9,n=9", "0", "tuned.json"}).status, 0);
  EXPECT_THAT(bench({"ceiling", "tuned.json", "0.5", "echo", "4"}).out,
              ::testing::ContainsRegex("transpose: the ceiling is 2.000 ms; untuned [0-9.]+ ms, "
                                       "[0-9]{5,}[.][0-9]%; tuned [0-9.]+ ms, [0-9]{5,}"));
}

}  // namespace
}  // namespace warptune::test
