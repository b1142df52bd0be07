// Random configs of each built-in and each sort, at sizes that no tile divides, on each stand-in.

#include "core/random.hpp"
#include "kernels/workload.hpp"
#include "tests/support/harness.hpp"
#include "tuner/worker/cuda/compiler.hpp"

namespace warptune::test {
namespace {

struct Case {
  std::string target;
  std::string sizes;
};

class Builtin : public ::testing::TestWithParam<Case> {
 protected:
  void expect_correct(Stage stage, int variants) const {
    box_.expect_correct(stage, GetParam().target, test_runs(variants),
                        {"--size", GetParam().sizes});
  }
  const Sandbox box_;
};

TEST_P(Builtin, IsFreeOfRacesUnderOclgrind) { expect_correct(Stage::oclgrind, 5); }
TEST_P(Builtin, IsRightOnPocl) { expect_correct(Stage::pocl, 3); }
TEST_P(Builtin, IsRightOnLavapipe) { expect_correct(Stage::lavapipe, 3); }
TEST_P(Builtin, IsRightAsMachineCode) { expect_correct(Stage::sass, 8); }

TEST_P(Builtin, CompilesWithNvrtcWithinItsLimits) {
  const auto nvrtc = tuner::cuda::open_nvrtc(14);
  const auto workload = kernels::open_workload(GetParam().target, {}, [](const std::string&) {});
  const Problem problem = workload->resolve({}, kernels::Need::sizes);
  const Space space(workload->space(problem, {}));
  Random random(1);
  for (int i = 0; i < test_runs(3); ++i) {
    const Config config = i == 0 ? space.default_config() : space.sample(random);
    const Program program = workload->generate(problem, config, Language::cuda);
    const tuner::Compiled compiled = nvrtc->compile(program, "sm_90");
    EXPECT_TRUE(compiled.binary.starts_with("\177ELF"));
    ASSERT_EQ(compiled.resources.size(), program.kernels.size());
    for (const Resources& used : compiled.resources) {
      EXPECT_GT(used.registers, 0);
      EXPECT_TRUE(i > 0 || used.spill_bytes + used.local_bytes == 0)
          << "the default spills in " << used.kernel;
    }
  }
}

TEST_P(Builtin, EmitsWhatCompilesAlone) {
  const Json opencl = box_.json({"emit", GetParam().target, "--target", "opencl", "-o", "opencl"});
  for (const Json& file : opencl["files"].array()) {
    if (file.string().ends_with(".c"))
      box_.output({"cc", "-Wall", "-Wextra", "-Werror", "-c", file.string()});
  }
  const Json cuda = box_.json({"emit", GetParam().target, "--target", "cuda", "-o", "cuda"});
  EXPECT_GE(cuda["launches"].integer(), 1);
  EXPECT_GE(cuda["kernels"].integer(), 1);
  for (const Json& file : cuda["files"].array()) {
    if (file.string().ends_with(".cu"))
      box_.output({"nvcc", "-arch=sm_90", "-Werror=all-warnings", "-c", file.string()});
  }
}

INSTANTIATE_TEST_SUITE_P(, Builtin,
                         ::testing::Values(Case{"gemm", "m=67,n=35,k=19"},
                                           Case{"jacobi2d", "n=39,steps=2"},
                                           Case{"transpose", "m=67,n=133"},
                                           Case{"matvec", "m=131,n=37"},
                                           Case{"conv2d", "m=19,n=67"}, Case{"sort:u32", "n=4999"},
                                           Case{"sort:u64", "n=2477"}),
                         [](const auto& info) { return identifier(info.param.target); });

TEST(Nvrtc, ReportsTheRegistersAndSpillsOfALimit) {
  const auto gemm = kernels::open_workload("gemm", {}, [](const std::string&) {});
  const Problem problem = gemm->resolve({}, kernels::Need::sizes);
  const Space space(fix(gemm->space(problem, {}),
                        {{"k0_tile_x", 128}, {"k0_tile_y", 128}, {"k0_registers", 32}}));
  const Program program = gemm->generate(problem, space.default_config(), Language::cuda);
  const Resources used = tuner::cuda::open_nvrtc(14)->compile(program, "sm_90").resources.at(0);
  EXPECT_EQ(used.registers, 32);
  EXPECT_GT(used.spill_bytes, 0);
  // There are two stages, and each row of the left operand is padded by a vector.
  EXPECT_EQ(used.shared_bytes, 2 * 128 * (20 + 16) * 4);
}

}  // namespace
}  // namespace warptune::test
