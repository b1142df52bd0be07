#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

class Bundle : public ::testing::Test {
 protected:
  void SetUp() override {
    for (const std::string name : {"warptune", "warptune-worker", "warptune-selfcheck",
                                   "warptune-scop", "libwarptune-inject.so"}) {
      std::filesystem::copy_file(built_path(name), box_.path(name));
    }
    const std::string archive(
        trim(box_.output({source_path("scripts/package"), "--no-build", "."})));
    EXPECT_LT(std::filesystem::file_size(archive), 25'000'000U);
    box_.output({"sh", "-c",
                 R"(mkdir "un packed" && tar -xf "$0" -C "un packed" --strip-components 1)",
                 archive});
    // As on a host without libclang.
    std::filesystem::remove(box_.path("un packed/bin/warptune-scop"));
  }

  const Sandbox box_;
};

TEST_F(Bundle, RunsItsChecksOnOpenCl) {
  const OnStage on(Stage::pocl);
  EXPECT_THAT(box_.output({"ldd", "un packed/bin/warptune"}),
              HasSubstr("un packed/bin/../lib/libisl"));
  const std::string report = box_.output({"un packed/scripts/gpu-check", "--quick", "--device",
                                          "opencl", "programs", "timer", "emit", "tune", "gate"});
  EXPECT_THAT(report, HasSubstr("ok         gate       unchanged 1"));
  EXPECT_THAT(report, HasSubstr("ok         emit       compare them"));
  EXPECT_THAT(report, HasSubstr("unmeasured timer"));
  const Completed parsing = box_.run({"un packed/warptune", "tune", "un packed/examples/heat.c"});
  EXPECT_EQ(parsing.status, 3);
  EXPECT_THAT(parsing.err, HasSubstr("warptune extract"));
}

TEST_F(Bundle, RunsItsChecksOnTheInterpreterAndCanFail) {
  const OnStage on(Stage::sass);
  EXPECT_THAT(box_.output({"un packed/scripts/gpu-check", "--quick", "timer", "nests", "sorts"}),
              ::testing::AllOf(HasSubstr("ok         timer"), HasSubstr("ok         sorts")));
  const Completed broken = box_.run({"CUDA_DOUBLE_FAULT=cuLaunchKernelEx:700",
                                     "un packed/scripts/gpu-check", "--quick", "sorts"});
  EXPECT_EQ(broken.status, 1);
  EXPECT_THAT(broken.out, HasSubstr("FAILED     sorts"));
}

TEST_F(Bundle, HoldsTimesAndCountersAgainstNsight) {
  const OnStage on(Stage::sass);
  // It stands in for Nsight Compute, with the double's DRAM bytes and a time of ten seconds.
  box_.write("tools/ncu", R"sh(#!/bin/sh
while [ "$1" != --log-file ]; do shift; done
echo '==PROF== Connected to process 1' > "$2"
printf '"0","k","%s","x","%s"\n' dram__bytes.sum 4,000 gpu__time_duration.sum 10,000,000,000 >> "$2"
shift 2
exec "$@")sh");
  box_.output({"chmod", "+x", "tools/ncu"});
  const std::string report =
      box_.run({"PATH=" + box_.path("tools:") + environment_variable("PATH"),
                "un packed/scripts/gpu-check", "--quick", "counters", "own", "gate"})
          .out;
  for (const char* line : {"ours 4000, Nsight Compute 4000", "ok         counters   DRAM bytes",
                           "FAILED     counters   nanoseconds", "ok         own        energy",
                           "ok         gate       unchanged"})
    EXPECT_THAT(report, HasSubstr(line));
}

TEST_F(Bundle, TimesOurSortsBesideCub) {
  const OnStage on(Stage::sass);
  EXPECT_THAT(box_.output({"un packed/scripts/gpu-check", "--quick", "--search", "0", "cub"}),
              ::testing::ContainsRegex("medium, untuned +geometric mean [0-9.]+x"));
}

TEST_F(Bundle, StopsOnTimeAndGoesOnWhenRepeated) {
  const OnStage on(Stage::sass);
  // The self-check passes `timer` at once, and takes for ever over `faults` the first time.
  box_.write("un packed/bin/warptune-selfcheck", R"sh(#!/bin/sh
echo "$1" >> calls
[ "$1" = timer ] || [ "$(grep -c faults calls)" = 2 ] || exec sleep 600)sh");
  box_.output({"chmod", "+x", "un packed/bin/warptune-selfcheck"});
  const Words round = {"un packed/scripts/gpu-check", "--quick", "--limit", "6"};
  EXPECT_THAT(box_.output(round),
              HasSubstr("Repeat the command to go on with: faults nests sorts"));
  const std::string second = box_.output(round);
  EXPECT_THAT(second, HasSubstr("ok         timer"));
  EXPECT_THAT(second, HasSubstr("ok         faults"));
  EXPECT_EQ(read_file(box_.path("calls")), "timer\nfaults\nfaults\n");
}

TEST_F(Bundle, ReadsTheSanitizersFindingsFromItsLogs) {
  const OnStage on(Stage::sass);
  // It stands in for compute-sanitizer, and reports a race in every program and nothing else.
  box_.write("tools/compute-sanitizer", R"sh(#!/bin/sh
log=$(dirname "$6")/1.log
echo '========= COMPUTE-SANITIZER' > "$log"
[ "$2" = memcheck ] || echo '========= Error: Race reported between two accesses' >> "$log"
shift 6
exec "$@")sh");
  box_.output({"chmod", "+x", "tools/compute-sanitizer"});
  const std::string report = box_.run({"PATH=" + box_.path("tools:") + environment_variable("PATH"),
                                       "un packed/scripts/gpu-check", "--quick", "sanitizer"})
                                 .out;
  for (const char* line :
       {"FAILED     sanitizer  memcheck finds some", "ok         sanitizer  racecheck finds some",
        "ok         sanitizer  memcheck finds none", "FAILED     sanitizer  racecheck finds none"})
    EXPECT_THAT(report, HasSubstr(line));
}

}  // namespace
}  // namespace warptune::test
