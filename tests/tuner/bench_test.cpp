// `bench` and `profile`, from tuning to a verdict.

#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

using ::testing::ElementsAre;

/// A program that reports the time that its source gives, so that no test rests on a clock.
class Benching : public ::testing::Test {
 protected:
  void write(const std::string& folder, const std::string& microseconds) const {
    box_.write(folder + "/job.sh", fmt::format(R"(echo run >> runs
echo "{{\"benchmarks\": [{{\"name\": \"job\", \"real_time\": $(({})).$(($$ % 9)), \"time_unit\": \"us\"}}]}}"
)",
                                               microseconds));
    box_.write(folder + "/job.toml", R"([parameters]
tile = [1, 2]
[host]
run = ["sh", "job.sh", "{tile}"]
time = "report"
)");
  }

  std::string verdict(const Words& command, int status) const {
    return box_.json(command, status)["benchmarks"].array().at(0)["verdict"].string();
  }

  const Sandbox box_;
  const OnStage on_{Stage::oclgrind};
};

TEST_F(Benching, CatchesASlowdownAndFindsTheConfigThatWinsItBack) {
  write(".", "$1 == 1 ? 1000 : 1005");
  box_.json({"tune", "job.toml"});
  box_.json({"bench", "--label", "v1", "-o", "v1.json"});
  EXPECT_THAT(box_.query("SELECT count(DISTINCT process) FROM benchmarks"), ElementsAre("5"));
  write(".", "$1 == 1 ? 1100 : 1005");
  box_.json({"bench", "--label", "v2", "-o", "v2.json"});
  EXPECT_EQ(verdict({"compare", "--base", "v1", "--new", "v2"}, 1), "slower");
  EXPECT_EQ(verdict({"compare", "--base", "v1.json", "--new", "v2.json"}, 1), "slower");
  EXPECT_THAT(box_.warptune({"compare", "--base", "v1", "--new", "v2"}).out,
              HasSubstr("bench --label v2 --retune v1"));
  const Json row = Json::parse(read_file(box_.path("v2.json")))["benchmarks"].array().at(4);
  EXPECT_EQ(row["name"].string(), "job/manual_time");
  EXPECT_NEAR(row["real_time"].real(), 1100.5, 0.6);

  box_.write("job.toml", read_file(box_.path("job.toml")) + "only = 'job'\n");
  const Json retuned =
      box_.json({"bench", "--label", "v3", "--retune", "v1"})["retuned"].array().at(0);
  EXPECT_EQ(retuned["config"].compact(), R"({"tile":2})");
  EXPECT_TRUE(retuned["wins_back"].boolean());
}

TEST_F(Benching, TwoCheckoutsTakeTurnsAndOnlyTheUndecidedGoOn) {
  write(".", "1000 + $1 * 100");
  box_.json({"tune", "job.toml"});
  write("old one", "900 + $1 * 100");
  const Words command = {"bench", "--against",   "old one", "--base-label",
                         "a",     "--processes", "3",       "--label"};
  EXPECT_EQ(box_.json(command + Words{"b"}, 1)["comparison"]["verdicts"].compact(),
            R"({"slower":1})");
  EXPECT_THAT(box_.query("SELECT count(*) FROM benchmarks"), ElementsAre("6"));
  write("old one", "700 + $(wc -l < runs) * 7919 % 101 * 8");
  box_.json(command + Words{"c"});
  EXPECT_THAT(box_.query("SELECT count(*) FROM benchmarks WHERE label = 'c'"), ElementsAre("12"));
}

TEST_F(Benching, TakesAFileOfWinnersOrACampaign) {
  box_.expect_refusal({"bench", "--label", "x"}, 2, "nothing to measure");
  write(".", "2000 - $1 * 100");
  box_.json({"tune", "job.toml", "--db", "night.db"});
  box_.json({"export", "--format", "winners", "-o", "winners.json", "--db", "night.db"});
  const auto config = [&](const Words& options) {
    return box_.json(Words{"bench", "--label", "x", "--processes", "1"} + options)["benchmarks"]
        .array()
        .at(0)["facts"]["config"]
        .string();
  };
  box_.write("night.toml", "[[workload]]\ntarget = 'job.toml'\n");
  EXPECT_EQ(config({"--winners", "winners.json"}), "tile=2");
  EXPECT_EQ(config({"--campaign", "night.toml"}), "tile=1");
  EXPECT_EQ(config({"--campaign", "night.toml", "--winners", "winners.json"}), "tile=2");
  EXPECT_EQ(config({"job.toml", "--config", "tile=2"}), "tile=2");
}

TEST_F(Benching, VerifiesFirstAndSaysWhatChanged) {
  const std::string source = "kernel void fill(global int* out) { out[get_global_id(0)] = 7; }";
  const std::string spec =
      "source = 'fill.cl'\n[parameters]\nx = [4, 8]\n[arguments]\nout = { length = 8, answer = { "
      "value = 7 } }\n"
      "[kernel]\nname = 'fill'\nblock = 'x'\nthreads = 8\n";
  box_.write("fill.cl", source);
  box_.write("fill.toml", spec);
  box_.json({"tune", "fill.toml", "--config", "x=8"});
  const auto bench = [&](const char* label, int status) {
    box_.json({"bench", "--processes", "2", "--label", label}, status);
  };
  bench("good", 0);
  bench("again", 0);
  EXPECT_THAT(verdict({"compare", "--base", "good", "--new", "again"}, 0),
              ::testing::AnyOf("same", "inconclusive"));
  box_.write("fill.cl", replace_all(source, "7", "6"));
  box_.write("fill.toml", replace_all(spec, "[4, 8]", "[4]"));
  bench("bad", 1);
  const Completed compared = box_.warptune({"compare", "--base", "good", "--new", "bad"});
  EXPECT_EQ(compared.status, 1);
  EXPECT_THAT(compared.out,
              ::testing::ContainsRegex("failed +fill .*wrong.*config: x=8 -> x=4; source: "));
  box_.write("fill.toml", "[broken");
  bench("bad", 1);
  EXPECT_EQ(verdict({"compare", "--base", "good", "--new", "bad"}, 1), "failed");
  box_.write("fill.cl", source);
  box_.write("fill.toml", spec);
  bench("bad", 0);
  box_.json({"compare", "--base", "good", "--new", "bad"}, 0);
}

class Profiling : public ::testing::Test {
 protected:
  const Sandbox box_;
  const OnStage on_{Stage::sass};
  const Words small_ = {"transpose", "--size", "m=20,n=30", "--device", "cuda"};
};

TEST_F(Profiling, StoresCountersForTheWinnerAndNamesTheBottleneck) {
  const Json tuned = box_.json(Words{"tune", "--evals", "1"} + small_);
  EXPECT_THAT(box_.query(R"(SELECT counters ->> '$."dram__bytes.sum"' = 4000 FROM profiles)"),
              ElementsAre("1"));
  const Json profile = box_.json(Words{"profile", "--metric", "threads__launched.sum"} + small_);
  EXPECT_EQ(profile["config"].compact(), tuned["best"]["config"].compact());
  EXPECT_GE(profile["counters"]["threads__launched.sum"].real(), 32);
  EXPECT_THAT(profile["bottleneck"].string(), HasSubstr("bound by DRAM, at 88%"));
  EXPECT_NEAR(profile["roofline"]["flops"].real() / profile["roofline"]["bytes"].real(), 0.25,
              1e-9);
  EXPECT_EQ(profile["roofline"]["peak_flops"].real(), 2e13);
  box_.expect_refusal(Words{"profile", "--metric", "achieved_occupancy"} + small_, 2,
                      "no metric 'achieved_occupancy'");
  const Json facts =
      box_.json({"bench", "--label", "x", "--processes", "1"})["benchmarks"].array().at(0)["facts"];
  EXPECT_EQ(facts["DRAM throughput, % (counted)"].string() + " " + facts["launches"].string(),
            "88 1");
}

TEST_F(Profiling, KeepsTheTimingWhereCountersAreRefused) {
  for (const std::string call :
       {"cuptiProfilerInitialize", "cuptiRangeProfilerEnable", "cuptiRangeProfilerStart"}) {
    const Setting refusal("CUDA_DOUBLE_FAULT", call + ":35");
    const Json profile = box_.json(Words{"profile"} + small_);
    EXPECT_GT(profile["time_ms"].real(), 0);
    EXPECT_THAT(profile["no_counters"].string(), HasSubstr("ERR_NVGPUCTRPERM"));
    EXPECT_THAT(box_.warptune(Words{"tune", "--evals", "1"} + small_).err,
                HasSubstr("stored without counters"));
  }
  EXPECT_THAT(box_.query("SELECT status FROM trials"), ElementsAre("ok"));
}

TEST_F(Profiling, ABareRunLeavesCuptiToNsight) {
  const Setting taken("CUDA_DOUBLE_FAULT", "cuptiSubscribe:39");
  EXPECT_EQ(box_.json(Words{"profile", "--bare"} + small_)["status"].string(), "ok");
  box_.expect_refusal(Words{"profile"} + small_, 3, "close other profilers");
}

}  // namespace
}  // namespace warptune::test
