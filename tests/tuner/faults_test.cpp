// Plants faults, to show that each stand-in and each measuring rule can fail.

#include "tests/support/harness.hpp"
#include "tuner/device/discovery.hpp"
#include "tuner/run/tune.hpp"
#include "tuner/selfcheck/planted.hpp"

namespace warptune::test {
namespace {

using ::testing::ElementsAre;

std::vector<Trial> failures_of(Stage stage, const std::string& behaviour) {
  const Sandbox box;
  const OnStage on(stage);
  return tuner::check(*tuner::planted_workload({behaviour}), {}, tuner::find_device(on.device()), 1,
                      {})
      .failures;
}

void expect_caught(Stage stage, const std::string& behaviour, Status status,
                   const std::string& log) {
  const std::vector<Trial> failures = failures_of(stage, behaviour);
  ASSERT_EQ(failures.size(), 1U) << behaviour << " passed on " << name_of(stage);
  EXPECT_EQ(name_of(failures[0].status), name_of(status)) << behaviour;
  EXPECT_THAT(failures[0].log, HasSubstr(log));
}

TEST(Faults, OclgrindReportsRacesAndStrayAccesses) {
  EXPECT_TRUE(failures_of(Stage::oclgrind, "right").empty());
  expect_caught(Stage::oclgrind, "no_barrier", Status::wrong, "data race");
  expect_caught(Stage::oclgrind, "overrun", Status::wrong, "Invalid write");
}

TEST(Faults, TheInterpreterShowsAMissingBarrier) {
  EXPECT_TRUE(failures_of(Stage::sass, "right").empty());
  expect_caught(Stage::sass, "no_barrier", Status::crashed, "CUDA_ERROR_LAUNCH_FAILED");
}

TEST(Faults, GuardsAndPoisonCatchWrongVariants) {
  for (const Stage stage : {Stage::pocl, Stage::lavapipe, Stage::sass}) {
    expect_caught(stage, "overrun", Status::wrong, "wrote past the end of out");
    expect_caught(stage, "underrun", Status::wrong, "wrote before the start of out");
    expect_caught(stage, "spoil_input", Status::wrong, "changed the input in");
    expect_caught(stage, "one_nan", Status::wrong, "nan, not 59; 1 of 256 differ");
    expect_caught(stage, "syntax", Status::compile_error, "");
  }
}

TEST(Faults, AWrongVariantNeverWins) {
  const Sandbox box;
  const OnStage on(Stage::pocl);
  tuner::TuneOptions options;
  options.method = tuner::Method::exhaustive;
  options.database = box.path("test.db");
  // `idle` comes right after a variant that has left the correct answer in the buffer.
  const auto workload = tuner::planted_workload({"slow", "right", "idle", "one_nan", "one_size"});
  const tuner::TuneResult result =
      tuner::tune(*workload, {{{"work", 3000}}}, tuner::find_device(on.device()), options);
  ASSERT_TRUE(result.verdict);
  EXPECT_EQ(to_text(result.verdict.value().winner.trial.config), "behaviour=right");
  EXPECT_TRUE(result.verdict.value().ties.empty());
  EXPECT_THAT(
      box.query("SELECT config ->> 'behaviour', status, time_ms IS NULL FROM trials ORDER BY id"),
      ElementsAre("slow|ok|0", "right|ok|0", "idle|wrong|1", "one_nan|wrong|1",
                  "one_size|wrong|1"));
  EXPECT_THAT(box.query("SELECT log FROM trials WHERE id = 5"), ElementsAre(HasSubstr("n=320")));
  EXPECT_THAT(box.query("SELECT purpose, count(*) FROM measurements WHERE trial = 2 GROUP BY 1"),
              ElementsAre("finalist|9", "search|1"));
}

class SelfCheck : public ::testing::TestWithParam<Stage> {};

TEST_P(SelfCheck, AFaultAndAHangEachCostOneTrial) {
  const Sandbox box;
  const OnStage on(GetParam());
  EXPECT_THAT(box.output({built_path("warptune-selfcheck"), "faults", on.device()}),
              ::testing::ContainsRegex("after_hang +ok +ok"));
}

INSTANTIATE_TEST_SUITE_P(, SelfCheck, ::testing::Values(Stage::pocl, Stage::sass),
                         [](const auto& info) { return name_of(info.param); });

class CudaErrors : public ::testing::Test {
 protected:
  CudaErrors() {
    box_.write(
        "k.cu",
        "template <int mode> __global__ void k(float* out) { out[threadIdx.x] = MODE < 9; }");
    box_.write("k.toml", R"(source = "k.cu"
parameters.MODE = [0, 1, 2]
arguments.out = { length = 8, answer.value = 1 }
kernel = { name = "k<{MODE}>", block = 8, grid = 1 })");
  }

  Completed tune(const Words& options = {}) const {
    return box_.warptune(Words{"tune", "k.toml", "--strategy", "exhaustive", "-j", "1"} + options);
  }

  Completed tune_with(const std::string& fault, const Words& options = {}) const {
    const Setting planted("CUDA_DOUBLE_FAULT", fault);
    return tune(options);
  }

  void expect_only_second_trial_fails(const Completed& done, const std::string& status,
                                      const std::string& log) const {
    EXPECT_EQ(done.status, 0) << done.err;
    EXPECT_THAT(
        box_.query("SELECT status, log FROM trials ORDER BY id"),
        ElementsAre("ok|", ::testing::AllOf(::testing::StartsWith(status), HasSubstr(log)), "ok|"));
  }

  const Sandbox box_;
  const OnStage on_{Stage::sass};
};

TEST_F(CudaErrors, AStickyErrorCostsOneTrial) {
  expect_only_second_trial_fails(tune_with("cuLaunchKernel:700:k<1>"), "crashed",
                                 "failed with CUDA_ERROR_ILLEGAL_ADDRESS");
}

TEST_F(CudaErrors, ARefusedLaunchCostsOneTrial) {
  expect_only_second_trial_fails(tune_with("cuLaunchKernel:701:k<1>"), "launch_error",
                                 "OUT_OF_RESOURCES");
}

TEST_F(CudaErrors, AnUnknownErrorIsTakenToBeSticky) {
  expect_only_second_trial_fails(tune_with("cuLaunchKernel:12345:k<1>"), "crashed", "(12345)");
}

TEST_F(CudaErrors, ACompilerCrashCostsOneTrial) {
  const CrashingNvrtc crashing("MODE 1");
  expect_only_second_trial_fails(tune(), "crashed", "SIGABRT in the compile step");
}

TEST_F(CudaErrors, SpoiledRecordsGiveNoTime) {
  for (const std::string fault : {"lose_record:1", "zero_time:1"}) {
    std::filesystem::remove(box_.path("test.db"));
    EXPECT_EQ(tune_with(fault).status, 1) << fault;
    EXPECT_THAT(box_.query("SELECT DISTINCT status FROM trials"), ElementsAre("launch_error"));
  }
}

TEST_F(CudaErrors, FaultsOfTheMachineBlameNoVariant) {
  const std::map<std::string, std::string> advice = {{"cuInit:100", "CUDA_VISIBLE_DEVICES"},
                                                     {"old_gpu:1", "can compile for none"},
                                                     {"cuMemAlloc_v2:2", "smaller --size"},
                                                     {"cuptiSubscribe:39", "--timer events"}};
  for (const auto& [fault, text] : advice) {
    const Completed done = tune_with(fault);
    EXPECT_EQ(done.status, 3) << fault;
    EXPECT_THAT(done.err, HasSubstr(text));
  }
  EXPECT_THAT(box_.query("SELECT count(*) FROM trials"), ElementsAre("0"));
}

TEST_F(CudaErrors, APlanIsTimedWithoutTracingAndItsKernelsWithIt) {
  const Words tune = {
      "tune", "jacobi2d", "--size", "n=9,steps=30", "--device",
      "cuda", "--evals",  "1",      "--config",     "schedule=0,cooperative=0,graph=0"};
  const double span_ms = box_.json(tune)["best"]["time_ms"].real();
  EXPECT_THAT(box_.query("SELECT DISTINCT kernel_ms ->> 'wt_kernel0' > 0, kernel_ms ->> "
                         "'wt_kernel1' > 0 FROM measurements"),
              ElementsAre("1|1"));
  // Plain events also count the way of the first launch, which is one gap of sixty in the model.
  const Setting no_gate("CUDA_DOUBLE_FAULT", "cuStreamWaitValue32_v2:801");
  const double events_ms = box_.json(tune + Words{"--timer", "events"})["best"]["time_ms"].real();
  EXPECT_GT(events_ms, span_ms);
  EXPECT_LT(events_ms, 1.05 * span_ms);
}

TEST_F(CudaErrors, TimersAndCacheStatesAreKeptApart) {
  EXPECT_EQ(tune_with("").status, 0);
  EXPECT_EQ(tune_with("cuptiSubscribe:39", {"--timer", "events"}).status, 0);
  EXPECT_EQ(tune_with("", {"--cache", "warm"}).status, 0);
  EXPECT_THAT(box_.query("SELECT timer, cache, target, (SELECT count(*) FROM trials WHERE study = "
                         "s.id) FROM studies s ORDER BY id"),
              ElementsAre("cupti|flushed|sm_90|3", "events|flushed|sm_90|3", "cupti|warm|sm_90|3"));
  EXPECT_THAT(box_.query("SELECT kernel_ms ->> 'k' > 0 FROM measurements WHERE id = 1"),
              ElementsAre("1"));
}

}  // namespace
}  // namespace warptune::test
