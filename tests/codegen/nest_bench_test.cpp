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

TEST_F(NestBench, AddsUpTheKernelsOfAProgramAndRefusesLostRecords) {
  script("two", R"(printf '1500000 a\n500000 b\n' >> "$WARPTUNE_TRACE")");
  EXPECT_EQ(bench({"time", "./two"}).out, "2.000000\n");
  script("lossy", R"(printf '!CUPTI lost records\n5 a\n' >> "$WARPTUNE_TRACE")");
  EXPECT_EQ(bench({"time", "./lossy"}).status, 1);
  EXPECT_THAT(bench({"time", "true"}).err, HasSubstr("could not be timed"));
}

TEST_F(NestBench, GivesTheGeometricMeanAgainstEachPeer) {
  box_.write("times", "a warptune 1\na other 8\nb warptune 4\nb other 2\nc other 5\n");
  EXPECT_THAT(bench({"table", "times"}).out,
              HasSubstr("against other: 2.00x, the geometric mean of 2; slower in 1"));
}

TEST_F(NestBench, ThePeersPartCountsTheGapsBetweenLaunches) {
  box_.output({"mkdir", "nests", "peer", "tools"});
  box_.write("nests/twice.c",
             "void f(int a[9]) {\n#pragma scop\n"
             "for (int i = 0; i < 9; i++) a[i] *= 2;\n#pragma endscop\n}\n");
  box_.write("app.c", R"(int cuInit(unsigned); void cuda_double_pretend(const char*, unsigned long);
int main(void) {
  cuInit(0);
  for (int i = 0; i < LAUNCHES; ++i) cuda_double_pretend("work", 2000000);
})");
  const std::string build = "cc app.c " STAND_IN_FOLDER "/lib/libcuda.so.1 -DLAUNCHES=";
  box_.output({"sh", "-c", build + "3 -o peer/twice"});
  // What the real compiler builds would need a GPU.
  script("tools/nvcc", "for last; do :; done\n" + build + "1 -o \"$last\"");
  const Setting path("PATH", box_.path("tools") + ":" + environment_variable("PATH"));
  EXPECT_THAT(box_.output({source_path("scripts/gpu-check"), "peers", "--quick", "--programs",
                           "nests", "--peer", "other=peer"}),
              HasSubstr("against other: 4.00x"));
}

TEST_F(NestBench, ComparesAWinnerWithACeiling) {
  EXPECT_THAT(bench({"ceiling", "transpose", "m=9,n=9", "1", "0", "echo", "1"}).out,
              ::testing::ContainsRegex("transpose m=9,n=9: [0-9.]+ ms, 0.0% of the ceiling"));
}

}  // namespace
}  // namespace warptune::test
