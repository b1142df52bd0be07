// warptune-bench-counts, on workloads whose counts follow from their sizes.

#include "tests/support/harness.hpp"
#include "tests/support/sass/machine.hpp"

namespace warptune::test {
namespace {

class CountsBench : public ::testing::Test {
 protected:
  Completed run(const Words& arguments) const {
    return box_.run(Words{built_path("warptune-bench-counts")} + arguments);
  }

  Json counts(const Words& arguments) const {
    return Json::parse(
        box_.output(Words{built_path("warptune-bench-counts"), "--json"} + arguments));
  }

  const Sandbox box_;
};

TEST_F(CountsBench, CountsOneRunOfAUsersKernel) {
  box_.write("twice.cu",
             "__global__ void twice(float* x) { x[blockIdx.x * 64 + threadIdx.x] *= 2.5f; }");
  box_.write("twice.toml", R"(source = "twice.cu"
arguments.x = { length = 6400, role = "inout", value = 2, answer.value = 5 }
kernel = { name = "twice", block = 64, grid = 100 })");
  const Json result = counts({"twice.toml"});
  EXPECT_EQ(result["total"]["launches"].integer(), 1);
  EXPECT_EQ(result["total"]["flops"].integer(), 6400);
  EXPECT_EQ(result["total"]["l2_bytes"].integer(), 2 * 4 * 6400);
  EXPECT_EQ(result["roofline"]["dram_bytes"].integer(), 4 * 6400);
  EXPECT_THAT(run({"twice.toml"}).out,
              HasSubstr("Counts are exact. Times are modelled, not measured."));
}

TEST_F(CountsBench, ALargeTransposeIsNoFasterThanItsRoofline) {
  const Json result = counts({"transpose", "--size", "m=4096,n=4096", "--sample"});
  const double bytes = 2.0 * 4 * 4096 * 4096;
  EXPECT_EQ(result["roofline"]["bound"].string(), "dram");
  EXPECT_DOUBLE_EQ(result["roofline"]["model_us"].real(), bytes / sass::h100.dram_bytes_per_us);
  EXPECT_GE(result["total"]["l2_bytes"].real(), bytes);
  EXPECT_GE(result["total"]["model_us"].real(), 0.999 * result["roofline"]["model_us"].real());
}

TEST_F(CountsBench, ASortStandsBesideCub) {
  const Json result = counts({"sort:u32", "--size", "n=20000"});
  Words names;
  for (const Json& peer : result["peers"].array()) {
    names.push_back(peer["name"].string());
    EXPECT_GE(peer["l2_bytes"].integer(), 2 * 4 * 20000);
    EXPECT_GT(peer["model_us"].real(), result["roofline"]["model_us"].real());
  }
  EXPECT_EQ(names, (Words{"cub::DeviceRadixSort", "cub::DeviceMergeSort"}));
}

TEST_F(CountsBench, RefusesBadInput) {
  const std::map<Words, std::string> causes = {
      {{"sort:u32", "--zeros"}, "--zeros is for loop nests"},
      {{"gemm", "--size", "q=1"}, "'q'"},
      {{}, "TARGET is missing"}};
  for (const auto& [arguments, cause] : causes) {
    const Completed done = run(arguments);
    EXPECT_EQ(done.status, 2) << cause;
    EXPECT_THAT(done.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace warptune::test
