// A real Slurm of one node, on the loopback interface, which the test starts and stops.

#include <netdb.h>
#include <netinet/in.h>
#include <pwd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "tests/support/harness.hpp"
#include "tuner/campaign/file.hpp"

namespace warptune::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;

int free_port() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t length = sizeof address;
  if (bind(probe.get(), reinterpret_cast<sockaddr*>(&address), length) != 0 ||
      getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &length) != 0)
    throw_system_error("finding a port");
  return ntohs(address.sin_port);
}

bool names_only_loopback(const std::string& host) {
  const addrinfo hints = {.ai_family = AF_INET};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &hints, &found) != 0) return false;
  bool loopback = true;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next)
    loopback =
        loopback && ntohl(reinterpret_cast<sockaddr_in*>(entry->ai_addr)->sin_addr.s_addr) >> 24 ==
                        IN_LOOPBACKNET;
  freeaddrinfo(found);
  return loopback;
}

template <typename Condition>
bool eventually(const Condition& condition) {
  for (const auto start = Clock::now(); ms_since(start) < 180'000;
       std::this_thread::sleep_for(Seconds(0.1))) {
    if (condition()) return true;
  }
  return false;
}

class Slurm : public ::testing::Test {
 protected:
  void SetUp() override {
    // The daemons have no authentication, and listen where the host's name points.
    if (!names_only_loopback(host_name()))
      GTEST_SKIP() << "the host's name must resolve to the loopback interface";
    const std::string folder = box_.path("slurm");
    std::filesystem::create_directories(folder + "/spool");
    box_.write("slurm.conf",
               fmt::format(R"(ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={1}
SlurmdPort={2}
SlurmUser={3}
SlurmdUser={3}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MaxArraySize=4
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
AuthInfo=cred_expire=5
StateSaveLocation={0}
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/controller.pid
SlurmdPidFile={0}/node.pid
SlurmctldLogFile={0}/controller.log
SlurmdLogFile={0}/node.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=all Nodes=localhost Default=YES State=UP
)",
                           folder, free_port(), free_port(), getpwuid(getuid())->pw_name));
    controller_.emplace(Words{"/usr/sbin/slurmctld", "-D"}, std::vector{-1, -1, -1});
    node_.emplace(Words{"/usr/sbin/slurmd", "-D", "-N", "localhost"}, std::vector{-1, -1, -1});
    ASSERT_TRUE(eventually([&] { return box_.run({"sinfo", "-h", "-o", "%T"}).out == "idle\n"; }))
        << read_file(folder + "/controller.log");
  }

  void TearDown() override {
    if (controller_) box_.run({"scancel", "--partition=all"});
  }

  /// Submits a campaign whose tasks are held, so that none runs.
  Completed submit_held(const std::string& settings, const std::string& workload) const {
    box_.write("night.toml", "slurm = { " + settings + " }\nworkload = { " + workload + " }");
    Completed done = box_.warptune({"campaign", "night.toml", "--slurm", "--json"});
    EXPECT_EQ(done.status, 0) << done.err;
    return done;
  }

  /// What Slurm has recorded of the job that `member` of a submission names.
  std::string job(const Completed& submitted, const char* member) const {
    return box_.output({"scontrol", "show", "job", Json::parse(submitted.out)[member].string()});
  }

  const Sandbox box_;
  const Setting configuration_{"SLURM_CONF", box_.path("slurm.conf")};
  std::optional<Child> controller_;
  std::optional<Child> node_;
};

TEST_F(Slurm, AnArrayWithARequeuedTaskDoesAllItsWorkOnce) {
  const std::string folder = "it's a \"$HOME\" %j `x`/";
  std::string rows = "x,time_ms,compile_ms\n";
  for (int x = 1; x <= 100; ++x) rows += fmt::format("{0},{0}e-3,40\n", x);
  box_.write(folder + "line__sim.csv", rows);
  box_.write(folder + "night.toml",
             "strategy = 'exhaustive'\nreplay.pace = 1\nslurm = { tasks = 2, gres = '' }\n"
             "workload = { target = 'line__sim.csv', sizes.n = [1, 2] }");
  const Json submitted = box_.json({"campaign", folder + "night.toml", "--slurm", "--time", "10m",
                                    "--publish-every", "0.2s", "--db", folder + "all.db"});
  const std::string snapshot = submitted["folder"].string() + "/task-1.db";
  ASSERT_TRUE(eventually([&] {
    return std::filesystem::exists(snapshot) &&
           box_.json({"status", "--db", snapshot})["jobs"].array()[0]["evaluations"].integer() > 3;
  }));
  const std::string task = submitted["array_job"].string() + "_1";
  box_.output({"scontrol", "requeue", task});
  ASSERT_TRUE(eventually([&] { return box_.output({"squeue", "-h"}).empty(); }));
  EXPECT_EQ(box_.json({"merge", folder + "all.db"})["new_trials"].integer(), 200);
  EXPECT_THAT(box_.query("SELECT count(*), count(DISTINCT config), count(DISTINCT run) FROM trials "
                         "GROUP BY study ORDER BY 3"),
              ElementsAre("100|100|1", "100|100|2"));
  const Json status = box_.json({"status"});
  for (const Json& job : status["jobs"].array()) EXPECT_EQ(job["state"].string(), "finished");
}

TEST_F(Slurm, TheMergeWaitsForTheArrayWhateverTheOptionsSay) {
  const std::string earlier(trim(box_.output({"sbatch", "--parsable", "--hold", "--wrap=true"})));
  const std::string after = fmt::format("'--dependency', 'afterok:{}'", earlier);
  const auto waits = [&](const Completed& done) {
    return "Dependency=afterany:" + Json::parse(done.out)["array_job"].string();
  };
  Completed done = submit_held("gres = '', options = ['--hold', '--comment=kept', " + after + "]",
                               "target = 'gemm'");
  EXPECT_THAT(job(done, "array_job"), HasSubstr("Dependency=afterok:" + earlier));
  EXPECT_THAT(job(done, "merge_job"), AllOf(HasSubstr(waits(done)), HasSubstr("Comment=kept")));
  done = submit_held("gres = '', options = ['--hold'], merge_options = [" + after + "]",
                     "target = 'gemm'");
  EXPECT_THAT(job(done, "merge_job"),
              AllOf(HasSubstr(waits(done)), HasSubstr("afterok:" + earlier)));
}

TEST_F(Slurm, AnArrayIsNoLongerThanTheClusterAllows) {
  const Completed done =
      submit_held("gres = '', tasks = 9, max_running = 2, options = ['--hold']",
                  "target = 'sort:u32', sizes.n = '[10 * i for i in range(1, 10)]'");
  EXPECT_THAT(done.err, HasSubstr("allows 3 tasks"));
  EXPECT_THAT(job(done, "array_job"), HasSubstr("ArrayTaskId=1-3%2"));
  EXPECT_THAT(read_file(Json::parse(done.out)["folder"].string() + "/task.sh"), HasSubstr("_ID/3"));
}

TEST_F(Slurm, ATaskAsksForTheMemoryOfItsLargestProblem) {
  const auto memory_for = [&](const std::string& option, const std::string& sizes) {
    const Completed done = submit_held("gres = '', options = ['--hold', " + option + "]",
                                       "target = 'transpose', sizes = { " + sizes + " }");
    return done.err + job(done, "array_job");
  };
  // The two arrays of the larger problem have 512 MiB each.
  EXPECT_THAT(memory_for("", "m = [16, 16384], n = 8192"), HasSubstr("MinMemoryNode=14G"));
  EXPECT_THAT(memory_for("'--mem-per-cpu=1G'", "m = 16"), HasSubstr("MinMemoryCPU=1G"));
  EXPECT_THAT(memory_for("", "m = 16384, n = 16384"),
              AllOf(HasSubstr("refuses the array with --mem=20G"), HasSubstr("MinMemoryNode=0")));
}

TEST(SlurmSettings, OnlyTheTasksAskForGpus) {
  const Sandbox box;
  const auto read = [&](const std::string& options) {
    return tuner::read_campaign(box.write("night.toml",
                                          "workload.target = 'sort:u32'\n"
                                          "slurm.options = [" +
                                              options + "]"))
        .slurm;
  };
  const tuner::SlurmSettings slurm =
      read("'-p', 'gpu', '-G', '1', '--gpus-per-node=1', '--mem-per-gpu', '9G', '-Aus', '-G2'");
  EXPECT_THAT(slurm.merge_options, ElementsAre("-p", "gpu", "-Aus"));
  EXPECT_EQ(slurm.gres, "");
  EXPECT_EQ(read("'-p', 'gpu'").gres, "gpu:1");
  EXPECT_THAT([&] { read("'--array=1-2'"); },
              ::testing::ThrowsMessage<InputError>(HasSubstr("night.toml:2: warptune chooses")));
}

}  // namespace
}  // namespace warptune::test
