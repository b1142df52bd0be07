// The transformations that make loop nests fast: that they apply, and that each form is right.

#include <regex>

#include "core/serialize.hpp"
#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

using ::testing::Not;

class FastNests : public ::testing::Test {
 protected:
  static std::string program(const std::string& name) {
    return source_path("tests/nests/" + name + ".c");
  }

  std::string region(const std::string& parameters, const std::string& body) const {
    return box_.write(
        "nest.c", "void f(" + parameters + ") {\n#pragma scop\n" + body + "\n#pragma endscop\n}\n");
  }

  Json emit(const std::string& file, const Words& options) const {
    return box_.json(Words{"emit", file, "-o", "out"} + options);
  }

  int64_t launches(const std::string& file, const std::string& sizes,
                   const Words& options = {}) const {
    return emit(file, Words{"--size", sizes} + options)["launches"].integer();
  }

  /// Runs each schedule with teams of `lanes` in all kernels that can have them.
  void expect_right_in_teams(Stage stage, const std::string& file, int64_t lanes,
                             const Words& options) const {
    const Json parameters = box_.json(Words{"space", file} + options)["parameters"];
    Words fixed;
    Words schedules = {""};
    for (const auto& [name, values] : parameters.object()) {
      if (name.ends_with("_lanes") && values.array().size() > 1)
        fixed.push_back(fmt::format("{}={}", name, lanes));
      if (name == "schedule")
        schedules =
            map_to_vector(values.array(), [](const Json& v) { return ",schedule=" + v.compact(); });
    }
    ASSERT_FALSE(fixed.empty());
    for (const std::string& schedule : schedules)
      box_.expect_correct(stage, file, 2, options + Words{"--config", join(fixed, ",") + schedule});
  }

  std::string dot_product() const {
    return region("int n, const float *x, const float *y, float *dot",
                  "for (int i = 0; i < n; i++) dot[0] += x[i] * y[i];");
  }

  std::string substitution() const {
    return region("int n, const double L[n][n], double x[n]", R"(for (int i = 0; i < n; i++) {
      for (int j = 0; j < i; j++) x[i] -= L[i][j] * x[j] / n;
      x[i] /= L[i][i];
    })");
  }

  std::string scaled_product() const {
    return region("int n, float alpha, float C[n][n], float A[n][n], float B[n][n]", R"(
      for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++)
        C[i][j] += alpha * A[i][k] * B[k][j];)");
  }

  const Sandbox box_;
};

TEST_F(FastNests, AReusedArrayDoesNotHoldTheOuterLoops) {
  EXPECT_LE(launches(program("reused_array"), "l=150,m=140,n=160"), 3);
  box_.expect_refusal(
      {"emit", program("reused_array"), "-o", "out", "--json", "--size", "l=2000,m=2000,n=2000"}, 2,
      "need at most 8 GiB");
}

TEST_F(FastNests, AnArrayThatCarriesValuesIsNotExpanded) {
  const std::string file = region("int n, int a[n][n], int row[n]", R"(for (int i = 0; i < n; i++) {
    for (int j = 1; j < n; j++) row[j] = a[i][j];
    for (int j = 0; j < n; j++) a[i][j] = row[n - 1 - j];
    row[0] = a[i][1];
  })");
  box_.expect_correct(Stage::oclgrind, file, 4, {"--size", "n=7"});
}

TEST_F(FastNests, PivotsNeedThreeLaunchesAStep) {
  EXPECT_LE(launches(program("pivots"), "n=2800"), 3 * 2800);
}

TEST_F(FastNests, SmallSequentialLoopsRunInOneBlock) {
  EXPECT_EQ(launches(substitution(), "n=2000"), 1);
  const std::string smoothing = region("int n, int steps, float *a, float *b", R"(
    for (int t = 0; t < steps; t++) {
      for (int i = 1; i < n; i++) b[i] = (a[i - 1] + a[i + 1]) / 2;
      for (int i = 1; i < n; i++) a[i] = (b[i - 1] + b[i + 1]) / 2;
    })");
  EXPECT_EQ(launches(smoothing, "n=1000,steps=50"), 1);
  EXPECT_EQ(launches(smoothing, "n=10000000,steps=50"), 100);
}

TEST_F(FastNests, TheEndOfADwindlingLoopJoinsTheBlockAfterIt) {
  const std::string file = region("int n, unsigned a[n][n], unsigned x[n]", R"(
    for (int k = 0; k < n; k++) {
      for (int i = k + 1; i < n; i++) a[i][k] ^= a[k][k];
      for (int i = k + 1; i < n; i++) for (int j = k + 1; j < n; j++) a[i][j] -= a[i][k] * a[k][j];
    }
    for (int i = n - 2; i >= 0; i--) x[i] = x[i + 1] * a[n - 1][n - 1] + a[i][i];)");
  EXPECT_LT(launches(file, "n=2000"), 2 * 1999);
  for (const char* size : {"n=3", "n=9"})
    box_.expect_correct(Stage::oclgrind, file, 4, {"--size", size});
}

TEST_F(FastNests, WhatOpensAProductRunsOnceWhateverItsDepth) {
  const std::string file = region("int n, int k, float C[n][n], float A[n][k], float B[n][k]", R"(
    for (int i = 0; i < n; i++) for (int j = 0; j <= i; j++) {
      C[i][j] *= 3;
      for (int p = 0; p < k; p++) C[i][j] += A[i][p] * B[j][p];
    })");
  for (const char* size : {"n=70,k=0", "n=70,k=36", "n=9,k=19"}) {
    for (const Stage stage : {Stage::sass, Stage::oclgrind})
      box_.expect_correct(stage, file, 2, {"--size", size});
  }
}

TEST_F(FastNests, TeamsAreRightAndFreeOfRaces) {
  expect_right_in_teams(Stage::oclgrind, program("reductions"), 64, {});
  expect_right_in_teams(Stage::oclgrind, program("pivots"), 4, {});
  expect_right_in_teams(Stage::oclgrind, substitution(), 8,
                        {"--size", "n=21", "--case", "fp=fused"});
}

TEST_F(FastNests, TeamsAreRightOnEachBackEnd) {
  expect_right_in_teams(Stage::sass, program("reductions"), 64, {});
  for (const Stage stage : {Stage::pocl, Stage::lavapipe, Stage::sass})
    expect_right_in_teams(stage, substitution(), 8, {"--size", "n=37", "--case", "fp=fused"});
}

TEST_F(FastNests, ALongSumSpreadsOverTheGrid) {
  const std::string file = dot_product();
  const Words fused = {"--case", "fp=fused"};
  EXPECT_EQ(launches(file, "n=10000000", fused), 2);
  for (const Stage stage : {Stage::oclgrind, Stage::sass})
    expect_right_in_teams(stage, file, 32, fused + Words{"--size", "n=8200"});
}

TEST_F(FastNests, StrictRoundingKeepsTheOrderOfSums) {
  const std::string file = dot_product();
  const Json strict = box_.json({"space", file, "--strict-fp"});
  EXPECT_EQ(strict["parameters"]["k0_lanes"].compact(), "[1]");
  EXPECT_EQ(strict["parameters"]["schedule"].compact(), "[0]");
  box_.expect_refusal({"space", file, "--strict-fp", "--case", "fp=fused"}, 2,
                      "either --strict-fp");
  EXPECT_THAT(emit("matvec", {"--target", "debug"})["explanation"].string(), HasSubstr("lanes"));
  EXPECT_THAT(emit("matvec", {"--target", "debug", "--strict-fp"})["explanation"].string(),
              Not(HasSubstr("lanes")));
}

TEST_F(FastNests, ASumThatDependsOnItsOrderGetsStrictVariants) {
  const std::string file = box_.write("drift.c", R"(#include <stdio.h>
static float x[4000];
int main(void) {
  float sum = 0;
  for (int i = 0; i < 4000; i++) x[i] = i == 0 ? 1e8f : i == 3999 ? -1e8f : 1;
#pragma scop
  for (int i = 0; i < 4000; i++) sum += x[i];
#pragma endscop
  printf("%f", sum);
})");
  const OnStage on(Stage::oclgrind);
  const Completed done = box_.warptune({"check", file, "--variants", "3", "--device", "opencl"});
  EXPECT_THAT(done.err, HasSubstr("amplify rounding"));
  EXPECT_THAT(done.out, ::testing::AllOf(HasSubstr("fp=strict"), HasSubstr(" 0 failed")));
}

TEST_F(FastNests, APrefixSumIsNoReduction) {
  const std::string file = region("int n, int *x, int *sum",
                                  "for (int i = 0; i < n; i++) { sum[0] += x[i]; x[i] = sum[0]; }");
  EXPECT_THAT(box_.json({"space", file})["parameters"].compact(), Not(HasSubstr("lanes")));
}

TEST_F(FastNests, ASavedScheduleKeepsItsSplitsAndFolds) {
  const Words size = {"--size", "n=500"};
  const int64_t count =
      emit(program("pivots"), size + Words{"--save-schedule", "s.yaml"})["launches"].integer();
  EXPECT_EQ(launches(program("pivots"), "n=500", {"--load-schedule", "s.yaml"}), count);
  box_.expect_correct(Stage::oclgrind, program("pivots"), 2, {"--load-schedule", "s.yaml"});
  box_.expect_refusal({"space", dot_product(), "--load-schedule", "s.yaml"}, 2, "has no pivots");
}

TEST_F(FastNests, VectorsAndPrefetchingAreRightWhetherOrNotRowsAreAligned) {
  for (const char* sizes : {"m=11,n=20,k=24", "m=11,n=18,k=17"}) {
    for (const Stage stage : {Stage::oclgrind, Stage::sass}) {
      box_.expect_correct(stage, "gemm", 2,
                          {"--size", sizes, "--config",
                           "k0_tile_x=16,k0_tile_y=8,k0_block_x=4,k0_tile_s0=8,k0_vector=1,k0_"
                           "stages=2,k0_isolate=1,k0_shared_A=1,k0_shared_B=1"});
    }
  }
}

TEST_F(FastNests, PointsPastTheEndOfAShortTileStayWithinAReversedBox) {
  const std::string file =
      region("int n, int x[n], const int w[n][n]", R"(for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) x[i] += w[n - 1 - i][j];)");
  box_.expect_correct(Stage::oclgrind, file, 2,
                      {"--size", "n=11", "--config",
                       "k0_lanes=1,k0_isolate=1,k0_private=1,k0_shared_w=1,k0_tile_x=16"});
}

TEST_F(FastNests, AnyLoopCanLeadTheThreadsAndTheBlocks) {
  const std::string file = region("int n, int a[n][n][n], const int b[n][n][n]", R"(
    for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 1; k < n; k++)
      a[i][j][k] = b[k][i][j] + b[k - 1][i][j];)");
  for (const char* leads :
       {"k0_lead_threads=1,k0_lead_blocks=2", "k0_lead_threads=2,k0_lead_blocks=1"})
    box_.expect_correct(Stage::oclgrind, file, 3, {"--size", "n=9", "--config", leads});
  box_.expect_refusal({"space", file, "--config", "k0_lead_threads=2,k0_block_x=128"}, 2,
                      "constraint");
}

TEST_F(FastNests, ScalingStagedDataOnceIsRight) {
  const std::string file = scaled_product();
  for (const char* stages : {"1", "2"}) {
    box_.expect_correct(
        Stage::oclgrind, file, 2,
        {"--size", "n=13", "--config",
         std::string("k0_prescale=1,k0_shared_A=1,k0_tile_s0=4,k0_stages=") + stages});
  }
}

/// The instructions of the innermost loop that has the most multiply-adds.
Words hottest_loop(const std::string& listing) {
  const std::regex label(R"(^(\.L\w+):)");
  const std::regex instruction(R"(^\s*/\*\w+\*/\s+(?:@!?\w+ )?([\w.]+)[^(]*(?:\((\.L\w+)\))?)");
  Words all;
  Words hottest;
  std::map<std::string, ptrdiff_t> labels;
  for (const std::string& line : split(listing, '\n')) {
    std::smatch match;
    if (std::regex_search(line, match, label)) labels[match[1]] = std::ssize(all);
    if (!std::regex_search(line, match, instruction)) continue;
    all.push_back(match[1]);
    if (!labels.contains(match[2])) continue;
    const Words loop(all.begin() + labels[match[2]], all.end());
    if (std::ranges::count(loop, "FFMA") > std::ranges::count(hottest, "FFMA")) hottest = loop;
    labels.clear();
  }
  return hottest;
}

TEST_F(FastNests, TheDefaultMatrixProductIsMostlyMultiplyAdds) {
  for (const std::string& target : {std::string("gemm"), scaled_product()}) {
    const std::string stem = std::filesystem::path(target).stem();
    emit(target, {"--case", "fp=fused"});
    const Completed built =
        box_.run({"nvcc", "-arch=sm_90", "-cubin", "-Xptxas=-v,-warn-spills,-Werror", "-o",
                  "gemm_device.cubin", "out/" + stem + "_device.cu"});
    ASSERT_EQ(built.status, 0) << built.err;
    const Completed listed = box_.run({"nvdisasm", "-c", "gemm_device.cubin"});
    ASSERT_EQ(listed.status, 0) << listed.err;
    EXPECT_THAT(listed.out, HasSubstr("LDGSTS.E.BYPASS.128"));
    const Words loop = hottest_loop(listed.out);
    EXPECT_THAT(loop,
                ::testing::AllOf(::testing::Contains("LDS.128"), Not(::testing::Contains("LDS"))));
    EXPECT_GE(100 * std::ranges::count(loop, "FFMA"), 85 * std::ssize(loop));
  }
}

}  // namespace
}  // namespace warptune::test
