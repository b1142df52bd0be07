// Campaigns, and the ways in which a night gets lost.

#include <nvml.h>

#include <csignal>
#include <thread>

#include "core/random.hpp"
#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

using ::testing::ElementsAre;

class Campaign : public ::testing::Test {
 protected:
  /// A kernel whose mode 1 is the fastest that is right. Modes 7, 17 and 27 crash, hang and are
  /// wrong.
  void write_kernel(const std::string& language, int modes) const {
    const std::string head =
        language == "cl" ? "kernel void k(global float* out, int n) { int i = get_global_id(0);"
                         : "__global__ void k(float* out, int n) { int i = threadIdx.x;";
    box_.write("k." + language, head + R"(
  float value = i;
  for (volatile int round = 0; round < (mode == 1 ? 2000 : mode % 10 == 7 ? 0 : 20000 + mode); round = round + 1) {}
  if (mode == 7) for (long far = 1; far < 2000; ++far) out[far * 100000000] = 1;
  if (mode == 17) for (volatile int ever = 1; ever;) {}
  out[i] = value + (mode == 27);
})");
    box_.write("k.toml",
               fmt::format("source = 'k.{}'\nsizes.n = 8\nparameters.mode = "
                           "'range({})'\narguments.out = {{ length = 'n', answer.value = 'i' }}\n"
                           "kernel = {{ name = 'k', block = 8, threads = 'n' }}",
                           language, modes));
  }

  /// Each trial takes `ms` at a pace of 1.
  void write_recording(int rows, double ms) const {
    std::string text = "x,y,time_ms,compile_ms\n";
    for (int i = 0; i < rows; ++i)
      text += fmt::format("{},{},{},{}\n", i / 20, i % 20,
                          0.01 + std::abs(i / 20 - 3) * 1e-3 + std::abs(i % 20 - 5) * 1e-3, ms);
    box_.write("bowl__sim.csv", text);
  }

  Json run(const std::string& text, const Words& options = {}, int status = 0) const {
    return box_.json(Words{"campaign", box_.write("night.toml", text)} + options, status);
  }

  /// Starts warptune, and returns it with its process id.
  std::pair<std::unique_ptr<Child>, int> start(const Words& arguments) const {
    std::filesystem::remove(box_.path("pid"));
    auto child = std::make_unique<Child>(
        Words{"sh", "-c", R"(echo $$ > "$0.new"; mv "$0.new" "$0"; exec "$@")", box_.path("pid"),
              built_path("warptune")} +
            arguments,
        std::vector{-1, -1, -1});
    while (!std::filesystem::exists(box_.path("pid"))) std::this_thread::sleep_for(Seconds(0.001));
    return {std::move(child), std::stoi(read_file(box_.path("pid")))};
  }

  int trials() const {
    const bool ready = std::filesystem::exists(box_.path("test.db")) &&
                       box_.query("PRAGMA user_version")[0] != "0";
    return ready ? std::stoi(box_.query("SELECT count(*) FROM trials")[0]) : 0;
  }

  const Sandbox box_;
};

Words states(const Json& summary) {
  return map_to_vector(summary["jobs"].array(), [](const Json& job) {
    return job["title"].string() + " " + job["state"].string();
  });
}

std::vector<int> children_of(int pid) {
  std::vector<int> children;
  std::error_code gone;
  for (const auto& task :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/task", pid), gone)) {
    try {
      for (const std::string& child : split(read_file(task.path() / "children"), ' '))
        children.push_back(std::stoi(child));
    } catch (const InputError&) {
      continue;
    }
  }
  return children;
}

TEST_F(Campaign, CoversItsProblemsSkipsWhatIsTooLargeAndResumes) {
  const OnStage on(Stage::oclgrind);
  const std::string text = R"toml(devices = "opencl"
evals = 3
[[workload]]
target = "transpose"
sizes = [{ m = [8, 16], n = "[2**i for i in range(3, 5)]" }, { m = 900000, n = 900000 }]
filter = "m <= n"
[[workload]]
target = "sort:u32"
sizes.n = 50
cases.order = ["ascending", "descending"]
)toml";
  const Json first = run(text);
  EXPECT_THAT(states(first),
              ElementsAre("transpose (m=8,n=8) finished", "transpose (m=8,n=16) finished",
                          "transpose (m=16,n=16) finished", "transpose (m=900000,n=900000) skipped",
                          "sort:u32 (n=50,order=ascending) finished",
                          "sort:u32 (n=50,order=descending) finished"));
  EXPECT_EQ(first["new_evaluations"].integer(), 15);
  // Each workload is tried first, and each problem has a result before any has a second.
  EXPECT_THAT(box_.query("SELECT DISTINCT workload FROM trials t JOIN studies s ON s.id = study "
                         "WHERE t.id <= 2 ORDER BY 1"),
              ElementsAre("sort:u32", "transpose"));
  const Json second = run(text);
  EXPECT_EQ(second["new_evaluations"].integer(), 0);
  EXPECT_EQ(second["jobs"].array()[0]["gain_over_last"].real(), 1);
  EXPECT_EQ(states(box_.json({"status"})), states(first));
}

TEST_F(Campaign, AMistakeIsReportedAtOnceWithItsLine) {
  const std::map<std::string, std::string> causes = {
      {"[[workload]]\ntarget = 'gemm'\nsize.n = 5",
       "night.toml:3: unknown key 'size' in 'workload'; did you mean 'sizes'?"},
      {"[[workload]]\ntarget = 'gemm'\n[[workload]]\ntarget = 'gem'",
       "night.toml:4: unknown target 'gem'"},
      {"[[workload]]\ntarget = 'gemm'\nsizes.q = 5", "night.toml:2: --size: unknown size 'q'"},
      {"[[workload]]\ntarget = 'gemm'\nsizes.n = 5\nfilter = 'm > 1'",
       "night.toml:4: unknown name 'm'"},
      {"until = '25:00'\n[[workload]]\ntarget = 'gemm'",
       "night.toml:1: '25:00' is not a time of day"},
      {"[[workload]]\ntarget = 'gemm'\nsizes = { m = 'range(999)', n = 'range(999)' }",
       "to 100000 problems"}};
  for (const auto& [text, cause] : causes)
    box_.expect_refusal({"campaign", box_.write("night.toml", text)}, 2, cause);
  EXPECT_FALSE(std::filesystem::exists(box_.path("test.db")));
}

TEST_F(Campaign, EndsOnTimeWithTheRightWinnerThoughVariantsCrashHangAndLie) {
  const OnStage on(Stage::pocl);
  write_kernel("cl", 30);
  const auto begun = Clock::now();
  // No limit on a trial ends the hang: only the campaign's deadline does.
  const Json summary = run("time = '15s'\nstrategy = 'exhaustive'\nworkload.target = 'k.toml'");
  EXPECT_LT(ms_since(begun), 20'000);
  EXPECT_THAT(box_.query("SELECT unixepoch(deadline) - unixepoch(started) BETWEEN 1 AND 16"
                         " FROM campaigns"),
              ElementsAre("1"));
  EXPECT_EQ(summary["jobs"].array()[0]["best"]["config"].compact(), R"({"mode":1})");
  const Json again = run("timeout = '4s'\nstrategy = 'exhaustive'\nworkload.target = 'k.toml'");
  EXPECT_EQ(again["jobs"].array()[0]["best"]["config"].compact(), R"({"mode":1})");
  EXPECT_THAT(
      box_.query("SELECT config ->> 'mode', status FROM trials WHERE status <> 'ok' ORDER BY 1"),
      ElementsAre("7|crashed", "17|timeout", "27|wrong"));
  EXPECT_EQ(again["failures"].array().size(), 3U);
}

TEST_F(Campaign, SurvivesKillsOfItselfAndOfItsWorkers) {
  const OnStage on(Stage::oclgrind);
  const int kills = test_runs(16);
  const std::string file = box_.write(
      "night.toml",
      fmt::format("devices = 'opencl'\nevals = {}\nstrategy = 'random'\n"
                  "workload = {{ target = 'transpose', sizes = {{ m = [9, 11], n = 7 }} }}",
                  8 * kills));
  Random random(1);
  int stored = 0;
  for (int kill_count = 0; kill_count < kills; kill_count += 2) {
    const auto [child, pid] = start({"campaign", file});
    child->wait_until(Clock::now() + Seconds(random.fraction() * 0.6));
    if (const std::vector<int> workers = children_of(pid); !workers.empty())
      kill(workers[random.below(workers.size())], SIGKILL);
    child->wait_until(Clock::now() + Seconds(random.fraction() * 0.3));
    const int finished = trials();
    const std::vector<int> workers = children_of(pid);
    if (!child->wait_until(Clock::now())) kill(pid, SIGKILL);
    child->wait_until(Clock::now() + Seconds(60));
    EXPECT_GE(finished, stored);
    EXPECT_GE(stored = trials(), finished);
    for (const int worker : workers) {
      const auto alive = [&] {
        return std::filesystem::exists(fmt::format("/proc/{}/fd/3", worker));
      };
      for (const auto begun = Clock::now(); alive() && ms_since(begun) < 10'000;)
        std::this_thread::sleep_for(Seconds(0.005));
      EXPECT_FALSE(alive());
    }
  }
  box_.json({"campaign", file});
  EXPECT_THAT(
      box_.query("SELECT status, count(*), count(DISTINCT study || config) FROM trials GROUP BY 1"),
      ElementsAre(fmt::format("ok|{0}|{0}", 16 * kills)));
  EXPECT_THAT(box_.query("PRAGMA integrity_check"), ElementsAre("ok"));
}

TEST_F(Campaign, StatusWorksWhileItRunsAndASignalEndsItCleanly) {
  write_recording(2000, 20);
  const auto [child, pid] = start(
      {"campaign", box_.write("night.toml",
                              "time = '1h'\nreplay.pace = 1\nworkload.target = 'bowl__sim.csv'")});
  while (trials() < 3) ASSERT_FALSE(child->wait_until(Clock::now() + Seconds(0.02)));
  const Json running = box_.json({"status", "night"});
  EXPECT_EQ(running["runs"].array()[0]["state"].string(), "running");
  EXPECT_THAT(states(running), ElementsAre("bowl searching"));
  kill(pid, SIGTERM);
  EXPECT_EQ(describe_exit(child->wait_until(Clock::now() + Seconds(60)).value()),
            "exited with status 130");
  EXPECT_THAT(box_.warptune({"status"}).out, HasSubstr(": interrupted"));
}

TEST_F(Campaign, AFullDiskLeavesTheDatabaseWhole) {
  write_recording(20'000, 0);
  box_.write("night.toml", "strategy = 'exhaustive'\nworkload.target = 'bowl__sim.csv'");
  const Completed done = box_.run(
      {"sh", "-c", R"(ulimit -f 2000; exec "$0" campaign night.toml)", built_path("warptune")});
  EXPECT_EQ(done.status, 3) << done.err;
  EXPECT_THAT(box_.query("PRAGMA integrity_check"), ElementsAre("ok"));
  EXPECT_GT(trials(), 0);
}

TEST_F(Campaign, TimeGoesByWeight) {
  write_recording(4000, 5);
  const Json summary =
      run("time = '3s'\nstrategy = 'random'\nreplay = { devices = 4, pace = 1 }\n"
          "workload = { target = 'bowl__sim.csv', sizes.n = [1, 30], weight = 'n' }");
  EXPECT_GT(summary["jobs"].array()[1]["evaluations"].integer(),
            2 * summary["jobs"].array()[0]["evaluations"].integer());
  EXPECT_GT(summary["jobs"].array()[0]["evaluations"].integer(), 1);
}

TEST_F(Campaign, EightProcessesWriteOneDatabase) {
  write_recording(300, 0);
  box_.write(
      "night.toml",
      "strategy = 'exhaustive'\nworkload = { target = 'bowl__sim.csv', sizes.n = 'range(8)' }");
  std::vector<std::jthread> shards;
  for (int i = 1; i <= 8; ++i) {
    shards.emplace_back([&, i] {
      const Completed done =
          box_.warptune({"campaign", "night.toml", "--shard", fmt::format("{}/8", i)});
      EXPECT_EQ(done.status, 0) << done.err;
    });
  }
  shards.clear();
  EXPECT_THAT(box_.query("SELECT count(*), count(DISTINCT study) FROM trials"),
              ElementsAre("2400|8"));
  EXPECT_EQ(states(box_.json({"status"})).size(), 8U);
}

TEST_F(Campaign, AfterAnEditTheOldLeadersGoFirst) {
  const OnStage on(Stage::pocl);
  write_kernel("cl", 6);
  run("workload.target = 'k.toml'");
  box_.write("k.cl", read_file(box_.path("k.cl")) + "\n#define EDITED");
  const Json summary = run("evals = 2\nworkload.target = 'k.toml'");
  EXPECT_THAT(box_.query("SELECT config ->> 'mode' FROM trials WHERE study = 2 ORDER BY id"),
              ElementsAre("0", "1"));
  EXPECT_EQ(summary["jobs"].array()[0]["last_config"].compact(), R"({"mode":1})");
}

TEST_F(Campaign, GpusOfOneModelShareASearch) {
  const OnStage on(Stage::sass);
  const Setting three("CUDA_DOUBLE_FAULT", "gpus:3");
  write_kernel("cu", 7);
  const Json summary = run("workload.target = 'k.toml'", {"-j", "3"});
  EXPECT_THAT(states(summary), ElementsAre("k finished"));
  EXPECT_THAT(box_.query("SELECT count(*), count(DISTINCT study) FROM trials"), ElementsAre("7|1"));
  for (const char* card : {"00", "01", "02"})
    EXPECT_TRUE(
        std::filesystem::exists(box_.path(fmt::format("warptune-ffff_{}_1f_0.lock", card))));
  EXPECT_THAT(box_.query("SELECT DISTINCT conditions FROM measurements"),
              ElementsAre(R"({"sm_mhz":1980,"memory_mhz":2619,"celsius":41,"other_processes":0})"));
}

TEST_F(Campaign, ADeadGpuBlamesNoLaterConfig) {
  const OnStage on(Stage::sass);
  write_kernel("cu", 7);
  box_.json({"tune", "k.toml", "--evals", "2"});
  const Setting dead("CUDA_DOUBLE_FAULT", "cuLaunchKernel:700");
  const Json summary = run("workload.target = 'k.toml'", {}, 3);
  EXPECT_THAT(summary["retired"].compact(), HasSubstr("cuda:0 is retired"));
  EXPECT_THAT(box_.query("SELECT status, count(*) FROM trials GROUP BY 1"),
              ElementsAre("crashed|1", "ok|2"));
}

TEST_F(Campaign, AConfigThatTakesTheHostDownIsTriedOnlyTwice) {
  const OnStage on(Stage::sass);
  write_kernel("cu", 4);
  box_.json({"tune", "k.toml", "--evals", "1"});
  box_.query(fmt::format(
      R"(INSERT INTO attempts VALUES (1, '{{"mode":2}}', '{0}', 'an earlier boot', 1), (1, '{{"mode":3}}', '{0}', 'an earlier boot', 0))",
      host_name()));
  box_.json({"tune", "k.toml"});
  EXPECT_THAT(box_.query("SELECT config ->> 'mode', log FROM trials WHERE status <> 'ok'"),
              ElementsAre(HasSubstr("2|the host went down twice")));
  EXPECT_THAT(box_.query("SELECT count(*), (SELECT count(*) FROM attempts) FROM trials"),
              ElementsAre("4|0"));
}

TEST_F(Campaign, DisturbedTimesAreKeptWithTheirConditions) {
  const OnStage on(Stage::sass);
  write_kernel("cu", 2);
  const Setting shared("CUDA_DOUBLE_FAULT", "other_processes:1");
  EXPECT_THAT(box_.warptune({"tune", "k.toml", "--evals", "1"}).err,
              HasSubstr("another process is using the GPU"));
  const Setting hot("CUDA_DOUBLE_FAULT", "throttle:36");
  EXPECT_THAT(box_.warptune({"tune", "k.toml"}).err, HasSubstr("the GPU is throttled: thermal"));
  EXPECT_THAT(box_.query("SELECT conditions ->> 'other_processes', conditions ->> 'throttled' FROM "
                         "measurements WHERE purpose = 'search'"),
              ElementsAre("1|", R"(0|["power_cap","thermal"])"));
}

TEST_F(Campaign, EachThrottleReasonOfTheHeaderHasItsName) {
  const OnStage on(Stage::sass);
  write_kernel("cu", 1);
  const std::map<unsigned long long, std::string> names = {
      {nvmlClocksEventReasonSwPowerCap, "power_cap"},
      {nvmlClocksThrottleReasonHwSlowdown, "slowdown"},
      {nvmlClocksEventReasonSwThermalSlowdown, "thermal"},
      {nvmlClocksThrottleReasonHwThermalSlowdown, "thermal"},
      {nvmlClocksThrottleReasonHwPowerBrakeSlowdown, "power_brake"}};
  for (const auto& [bit, name] : names) {
    std::filesystem::remove(box_.path("test.db"));
    const Setting throttled("CUDA_DOUBLE_FAULT", fmt::format("throttle:{}", bit));
    box_.json({"tune", "k.toml"});
    EXPECT_THAT(box_.query("SELECT DISTINCT conditions ->> '$.throttled[0]' FROM measurements"),
                ElementsAre(name));
  }
}

TEST_F(Campaign, AScratchBufferThatIsTooLargeCostsOneTrial) {
  const OnStage on(Stage::pocl);
  write_kernel("cl", 3);
  box_.write("k.toml", read_file(box_.path("k.toml")) +
                           "\narguments.room = { type = 'float', role = 'scratch', length = "
                           "'10**12 if mode == 2 else 1' }");
  EXPECT_EQ(box_.json({"tune", "k.toml"})["statuses"].compact(), R"({"launch_error":1,"ok":2})");
}

}  // namespace
}  // namespace warptune::test
