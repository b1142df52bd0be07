// Fewer and cheaper launches: overlapped tiles, CUDA graphs and cooperative kernels.

#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

using ::testing::Not;

class FewerLaunches : public ::testing::Test {
 protected:
  Json emit(const std::string& file, const Words& options) const {
    return box_.json(Words{"emit", file, "-o", "out"} + options);
  }

  /// The start of a config for the last schedule, with `K` for the prefix of its last kernel.
  Words overlapped(const std::string& file, const std::string& config) const {
    const Json parameters = box_.json({"space", file})["parameters"];
    std::string prefix;
    for (const auto& [name, values] : parameters.object()) {
      if (name.ends_with("_steps")) prefix = name.substr(0, name.find('_'));
    }
    return {"--config",
            fmt::format("schedule={},{}", parameters["schedule"].array().back().integer(),
                        replace_all(config, "K", prefix))};
  }

  void expect_same_when_emitted(const std::string& file, const std::string& target,
                                const Words& options) const {
    const Completed emitted = box_.run_emitted(file, target, options);
    EXPECT_EQ(emitted.out, box_.run_original(file)) << target << "\n" << emitted.err;
    EXPECT_THAT(emitted.err, Not(HasSubstr("stays on the host")));
  }

  const Sandbox box_;
  const std::string sweeps_ = source_path("tests/nests/sweeps.c");
};

TEST_F(FewerLaunches, OverlappedTilesRunSeveralStepsInEach) {
  const Words size = {"--size", "n=2000,steps=100"};
  EXPECT_EQ(emit("jacobi2d", size)["launches"].integer(), 200);
  const Words config = overlapped("jacobi2d", "K_steps=5");
  EXPECT_EQ(
      emit("jacobi2d", size + config + Words{"--save-schedule", "s.yaml"})["launches"].integer(),
      20);
  EXPECT_EQ(emit("jacobi2d",
                 size + Words{"--load-schedule", "s.yaml", "--config", "k0_steps=5"})["launches"]
                .integer(),
            20);
  box_.expect_refusal(
      Words{"emit", "jacobi2d", "-o", "out"} + overlapped("jacobi2d", "K_steps=8,K_tile_x=32"), 2,
      "constraint");
}

TEST_F(FewerLaunches, OverlappedTilesAreRightOnEachBackEnd) {
  const Words config = overlapped(sweeps_, "K_steps=2,K_tile_x=13,K_tile_y=8");
  box_.expect_correct(Stage::oclgrind, sweeps_, 4, config);
  for (const Stage stage : {Stage::pocl, Stage::lavapipe, Stage::sass})
    box_.expect_correct(stage, sweeps_, 1, config);
  for (const char* target : {"c", "opencl"}) expect_same_when_emitted(sweeps_, target, config);
}

TEST_F(FewerLaunches, TheExamplesLargeOverlappedTilesAreRightOnPocl) {
  const std::string heat = source_path("examples/heat.c");
  box_.expect_correct(
      Stage::pocl, heat, 4,
      Words{"--size", "height=60,width=60,steps=13"} +
          overlapped(heat, "K_steps=8,K_tile_x=64,K_tile_y=64,K_block_x=32,K_block_y=8"));
}

TEST_F(FewerLaunches, SweepsThatReachFarOrDependOnThemselvesAreNotOverlapped) {
  for (const std::string value : {"b[n - i]", "b[0]", "a[i - 1] + b[i]"}) {
    const std::string file = box_.write("far.c", R"(void f(int n, int steps, int *a, int *b) {
#pragma scop
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i <= n; i++) b[i] = a[i] + a[i + 1];
    for (int i = 1; i < n; i++) a[i] = )" + value + ";\n  }\n#pragma endscop\n}\n");
    EXPECT_THAT(box_.json({"space", file})["parameters"].compact(), Not(HasSubstr("_steps")))
        << value;
  }
}

TEST_F(FewerLaunches, ACooperativeKernelRunsAWholeLoop) {
  // The parts differ in their threads and their shared memory, and the second has part of a warp.
  const Words config = {
      "--config",
      "schedule=0,cooperative=4,k0_block_x=32,k0_block_y=2,k0_tile_y=8,k0_shared_grid=1,"
      "k1_block_x=8,k1_block_y=3,k1_tile_y=8,k1_shared_next=1"};
  const Words size = {"--size", "n=39,steps=2"};
  box_.expect_correct(Stage::sass, "jacobi2d", 2, size + config);
  EXPECT_EQ(emit("jacobi2d", size + config)["launches"].integer(), 1);
  box_.output({"nvcc", "-arch=sm_90", "-c", "out/jacobi2d_device.cu"});
}

TEST_F(FewerLaunches, AGraphIsRecordedAgainWhenTheArgumentsChange) {
  const std::string file = box_.write("again.c", R"(#include <stdio.h>
static void mix(int n, int steps, unsigned by, unsigned *a, unsigned *b) {
#pragma scop
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++) b[i] = a[n - 1 - i] * by + t;
    for (int i = 0; i < n; i++) a[i] += b[n / 2];
  }
#pragma endscop
}
int main(void) {
  unsigned a[9] = {1, 2, 3}, b[9];
  for (int call = 0; call < 6; call++) {
    mix(call < 4 ? 9 : 7, 3, call < 2 ? 3 : 5, a, b);
    printf("%u %u\n", a[0], a[8]);
  }
})");
  for (const char* config : {"graph=1", "graph=1,cooperative=2"}) {
    expect_same_when_emitted(file, "cuda", {"--config", config});
    box_.expect_correct(Stage::sass, file, 1, {"--config", config});
  }
}

TEST_F(FewerLaunches, TheTunerTimesAGraphAndBlamesItsFaultsOnIt) {
  const OnStage on(Stage::sass);
  const Words tune = {"tune", "jacobi2d", "--size", "n=9,steps=2", "--device",
                      "cuda", "--evals",  "1",      "--config"};
  EXPECT_GT(box_.json(tune + Words{"graph=1"})["best"]["time_ms"].real(), 0);
  const Setting broken("CUDA_DOUBLE_FAULT", "cuGraphInstantiateWithFlags:2");
  const Completed done = box_.warptune({"check", "jacobi2d", "--size", "n=9,steps=2", "--device",
                                        "cuda", "--variants", "1", "--config", "graph=1"});
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.out + done.err, HasSubstr("cuGraphInstantiateWithFlags failed"));
}

TEST_F(FewerLaunches, ADependentKernelReadsNothingBeforeItHasWaited) {
  const Words config = {"--config", "schedule=0,cooperative=0,dependent_launch=1"};
  expect_same_when_emitted(sweeps_, "cuda", config);
  emit("jacobi2d", config);
  const OnStage on(Stage::sass);
  box_.output({"nvcc", "-arch=sm_90", "-cubin", "out/jacobi2d_device.cu", "-o", "kernels.cubin"});
  const std::string code = box_.output({CUDA_FOLDER "/disassemblers/nvdisasm", "kernels.cubin"});
  // The interpreter runs kernels in turn, so only the code can show this. A load of constants could
  // be moved ahead of the wait, or be served from before it.
  EXPECT_LT(code.find("ACQBULK"), code.find("LDG"));
  EXPECT_THAT(code, Not(::testing::ContainsRegex("LDG[A-Z0-9.]*CONSTANT")));
}

TEST_F(FewerLaunches, OnlyCudaSearchesGraphsAndCooperativeKernels) {
  const OnStage on(Stage::pocl);
  const Json parameters = box_.json({"space", "jacobi2d", "--device", "opencl"})["parameters"];
  EXPECT_EQ(parameters["graph"].compact() + parameters["cooperative"].compact(), "[0][0]");
}

}  // namespace
}  // namespace warptune::test
