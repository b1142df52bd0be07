// The limit that Slurm or a container sets on memory, through a control group.

#include "tests/tuner/planted_libraries.hpp"

namespace warptune::test {
namespace {

/// The sandbox's files `cgroup` and `mountinfo` stand in for the kernel's.
class MemoryLimit : public ::testing::Test {
 protected:
  void mount(const std::string& part, const std::string& kind) const {
    box_.write("mountinfo", fmt::format("20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                                        "30 20 0:26 {} {} rw shared:4 - {}\n",
                                        part, box_.path("tree"), kind));
  }

  void expect_limit(const std::string& text) const {
    box_.expect_refusal({"check", "sort:u32", "--size", "n=20000000", "--device", "opencl"}, 3,
                        "this job or container is limited to " + text);
  }

  const Sandbox box_;
  const OnStage on_{Stage::pocl};
  const Setting preloaded_ = preload(box_, R"(
    int open(const char* path, int flags, int mode) {
      if (strcmp(path, "/proc/self/cgroup") == 0) path = SANDBOX "cgroup";
      if (strcmp(path, "/proc/self/mountinfo") == 0) path = SANDBOX "mountinfo";
      return REAL(open)(path, flags, mode);
    })");
};

TEST_F(MemoryLimit, IsTheLeastOfTheGroupAndThoseAboveIt) {
  mount("/", "cgroup2 cgroup2 rw");
  box_.write("cgroup", "0::/slurm/job_7/step_0\n");
  box_.write("tree/slurm/memory.max", "900000000000\n");
  box_.write("tree/slurm/job_7/memory.max", "200000000\n");
  box_.write("tree/slurm/job_7/step_0/memory.max", "max\n");
  box_.write("tree/slurm/job_8/memory.max", "1000\n");
  expect_limit("0.2 GB");
  box_.expect_correct(Stage::pocl, "transpose", 1, {"--size", "m=9,n=9"});
}

TEST_F(MemoryLimit, IsFoundInAContainerUnderVersion1) {
  mount("/docker/abc", "cgroup cgroup rw,memory");
  box_.write("cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n");
  box_.write("tree/memory.limit_in_bytes", "100000000\n");
  expect_limit("0.1 GB");
}

}  // namespace
}  // namespace warptune::test
