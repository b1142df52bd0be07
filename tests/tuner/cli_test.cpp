// The command line, as a user meets it.

#include <csignal>
#include <thread>

#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

using ::testing::ElementsAre;
using ::testing::StartsWith;

class Cli : public ::testing::Test {
 protected:
  /// Starts a long search, and sends `signal` once it has stored some trials.
  int stop_search_with(int signal, const Words& command) const {
    const std::string script = R"(echo $$ > "$0"; exec "$@")";
    Child child(Words{"sh", "-c", script, box_.path("pid"), built_path("warptune")} + command,
                {-1, -1, -1});
    for (bool started = false; !started && !child.wait_until(Clock::now() + Seconds(0.05));) {
      started = std::filesystem::exists(box_.path("test.db-wal")) &&
                box_.query("SELECT count(*) >= 3 FROM trials")[0] == "1";
    }
    kill(std::stoi(read_file(box_.path("pid"))), signal);
    return child.wait_until(Clock::now() + Seconds(60)).value();
  }

  const Sandbox box_;
  const OnStage on_{Stage::oclgrind};
  const Words small_ = {"transpose", "--size", "m=20,n=30", "--device", "opencl"};
};

TEST_F(Cli, EveryCommandHasHelpWithAnExample) {
  const std::string overview = box_.warptune({"--help"}).out;
  for (const std::string command :
       {"devices", "init",    "space",   "check",   "tune",   "campaign", "status", "best",
        "emit",    "extract", "list",    "show",    "prune",  "import",   "export", "merge",
        "bench",   "compare", "history", "profile", "report", "manual"}) {
    EXPECT_THAT(overview, HasSubstr("  " + command + " "));
    EXPECT_THAT(box_.warptune({command, "--help"}).out,
                HasSubstr("Example:\n  warptune " + command));
  }
}

TEST_F(Cli, DevicesSaysWhatIsMissing) {
  const Setting no_driver("CUDA_VISIBLE_DEVICES", "");
  const Json listed = box_.json({"devices"});
  EXPECT_EQ(listed["devices"].array().at(0)["name"].string(), "opencl:0");
  EXPECT_EQ(listed["unavailable"].array().at(0)["backend"].string(), "cuda");
  box_.expect_refusal({"check", "gemm", "--device", "cuda"}, 3,
                      listed["unavailable"].array().at(0)["problem"].string());
}

TEST_F(Cli, TunesResumesAnswersAndExports) {
  const Json first = box_.json(Words{"tune"} + small_ + Words{"--evals", "4"});
  EXPECT_EQ(first["workload"].string(), "transpose");
  EXPECT_EQ(first["evaluations"].integer(), 4);
  EXPECT_THAT(box_.query("SELECT config FROM trials WHERE id = 1"),
              ElementsAre(first["best"]["default"]["config"].compact()));

  const Json second = box_.json(Words{"tune"} + small_ + Words{"--evals", "7"});
  EXPECT_EQ(second["new_evaluations"].integer(), 3);
  const Words measurements = box_.query("SELECT count(*) FROM measurements");
  EXPECT_EQ(box_.json(Words{"tune"} + small_ + Words{"--evals", "7"})["best"].compact(),
            second["best"].compact());
  EXPECT_EQ(box_.query("SELECT count(*) FROM measurements"), measurements);

  const Json best = box_.json({"best", "transpose"});
  EXPECT_EQ(best["config"].compact(), second["best"]["config"].compact());
  EXPECT_EQ(best["time_ms"].real(), second["best"]["time_ms"].real());
  EXPECT_EQ(best["match"].string(), "exact");
  EXPECT_EQ(box_.json({"emit", "transpose", "--best", "-o", "out"})["config"].compact(),
            best["config"].compact());

  const Words rows = split(box_.warptune({"export", "--format", "csv"}).out, '\n');
  ASSERT_EQ(rows.size(), 8U);
  EXPECT_THAT(rows[0],
              ::testing::AllOf(StartsWith("k0_tile_y,"), ::testing::EndsWith(",time_ms,status")));
  EXPECT_THAT(rows[7], ::testing::EndsWith(",ok"));
}

TEST_F(Cli, ABudgetEndsWithTheSpaceOrTheTime) {
  const Words narrow = {
      "--config",
      "k0_tile_x=16,k0_tile_y=1,k0_grid_x=0,k0_grid_y=0,k0_shared_A=0,k0_unroll_"
      "copy=0,k0_cyclic=1,k0_stream=0,k0_vector=0,k0_lead_threads=0,k0_lead_blocks=0"};
  EXPECT_EQ(box_.json(Words{"space"} + small_ + narrow)["valid"].integer(), 4);
  EXPECT_EQ(box_.json(Words{"tune"} + small_ + narrow + Words{"--evals", "1000"})["evaluations"]
                .integer(),
            4);
  EXPECT_TRUE(
      box_.json(Words{"tune"} + small_ + Words{"--time", "1s"})["best"]["confirmed"].boolean());
}

TEST_F(Cli, StopsCleanlyAndResumes) {
  const Words command = Words{"tune"} + small_ + Words{"--evals", "40"};
  EXPECT_EQ(describe_exit(stop_search_with(SIGINT, command)), "exited with status 130");
  EXPECT_THAT(box_.query("SELECT DISTINCT status FROM trials"), ElementsAre("ok"));
  EXPECT_FALSE(box_.json({"best", "transpose"})["confirmed"].boolean());
  EXPECT_EQ(describe_exit(stop_search_with(SIGKILL, command)), "was killed by SIGKILL");
  EXPECT_LT(box_.json(command)["new_evaluations"].integer(), 38);
  EXPECT_THAT(box_.query("SELECT count(*), count(DISTINCT config) FROM trials"),
              ElementsAre("40|40"));
  EXPECT_THAT(box_.query("PRAGMA integrity_check"), ElementsAre("ok"));
}

TEST_F(Cli, BadInputNamesItsCauseAndCreatesNoDatabase) {
  box_.expect_refusal({"tun"}, 2, "unknown command 'tun'");
  box_.expect_refusal({"tune"}, 2, "TARGET is missing");
  box_.expect_refusal({"tune", "gem"}, 2, "unknown target 'gem'");
  box_.expect_refusal({"tune", "missing.c"}, 2, "missing.c: No such file");
  box_.expect_refusal({"tune", "sort:u16"}, 2, "unknown type 'u16'");
  box_.expect_refusal({"tune", "gemm", "--evalz", "3"}, 2, "--evalz");
  box_.expect_refusal({"tune", "gemm", "--evals", "0"}, 2, "--evals: '0'");
  box_.expect_refusal({"tune", "gemm", "--time", "1h30"}, 2, "not a duration");
  box_.expect_refusal({"tune", "gemm", "--strategy", "luck"}, 2, "'luck' is not one of");
  box_.expect_refusal({"tune", "gemm", "--device", "tpu"}, 2, "unknown device 'tpu'");
  box_.expect_refusal({"tune", "gemm", "--device", "opencl:9"}, 3, "no such device");
  box_.expect_refusal({"tune", "gemm", "--size", "q=3"}, 2,
                      "unknown size 'q'; this workload has m, n, k");
  box_.expect_refusal({"tune", "gemm", "--size", "n=big"}, 2, "not a whole number");
  box_.expect_refusal({"tune", "gemm", "--size", "n=3,n=4"}, 2, "given twice");
  box_.expect_refusal({"tune", "gemm", "--size", "n=0"}, 2, "no work");
  box_.expect_refusal({"tune", "gemm", "--size", "n=3000000000"}, 2, "does not fit its type");
  box_.expect_refusal({"tune", "gemm", "--size", "m=900000,n=900000"}, 3, "use a smaller --size");
  box_.expect_refusal({"tune", "sort:u32", "--size", "n=-1"}, 2, "must be from 0");
  box_.expect_refusal({"tune", "gemm", "--case", "type=half"}, 2, "unknown case 'type'");
  box_.expect_refusal({"tune", "gemm", "--config", "tile=3"}, 2, "unknown parameter 'tile'");
  box_.expect_refusal({"tune", "gemm", "--config", "k0_block_x=64,k0_block_y=32"}, 2,
                      "k0_block_y * k0_block_x <= 1024");
  box_.expect_refusal({"best", "gemm"}, 2, "no such database");
  EXPECT_FALSE(std::filesystem::exists(box_.path("test.db")));
}

TEST_F(Cli, ResultsOfOtherSourceTextAreNotServed) {
  const std::string source = read_file(source_path("kernels/builtin/transpose.c"));
  const std::string file = box_.write("my file.c", source);
  box_.json({"tune", file, "--size", "m=9,n=9", "--device", "opencl", "--evals", "2"});
  box_.write("my file.c", replace_all(source, "\n", "\r\n"));
  EXPECT_EQ(box_.json({"best", file})["workload"].string(), "my file");
  box_.write("my file.c", replace_all(source, "= A", "= 2 * A"));
  box_.expect_refusal({"best", file}, 1, "from other source text");
  box_.expect_refusal({"emit", file, "--best", "-o", "out"}, 1, "from other source text");
  box_.expect_refusal({"emit", file, "-o", "."}, 2, "would overwrite");
  box_.expect_refusal({"export", "-o", box_.path("test.db")}, 2, "the database itself");
}

}  // namespace
}  // namespace warptune::test
