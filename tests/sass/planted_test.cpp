// Plants faults in the source of generated kernels, to show that the interpreter catches them in
// the machine code.

#include <regex>

#include "tests/support/harness.hpp"
#include "tuner/device/discovery.hpp"
#include "tuner/run/tune.hpp"

namespace warptune::test {
namespace {

class PlantedInMachineCode : public ::testing::Test {
 protected:
  /// Checks a config of `target` as it is, and then with each match of `pattern` replaced.
  tuner::Reply check_spoiled(const std::string& target, const Problem& asked, const Config& fixed,
                             const std::string& pattern, const std::string& replacement) {
    const auto workload = kernels::open_workload(target, {}, [](const std::string&) {});
    const Problem problem = workload->resolve(asked, kernels::Need::data);
    const Dataset dataset = workload->dataset(problem);
    Program program = workload->generate(
        problem, Space(fix(workload->space(problem, {}), fixed)).default_config(), Language::cuda);
    const auto check = [&] {
      const tuner::Reply compiled = device_.compile(0, program, limit);
      EXPECT_EQ(compiled.status, Status::ok) << compiled.log;
      return device_.check(0, program, compiled.compiled, dataset, limit);
    };
    EXPECT_EQ(check().log, "");
    EXPECT_TRUE(std::regex_search(program.source, std::regex(pattern))) << program.source;
    program.source = std::regex_replace(program.source, std::regex(pattern), replacement);
    return check();
  }

  /// A matrix product that stages its tiles with cp.async, in blocks of several warps.
  tuner::Reply check_spoiled_product(const std::string& pattern, const std::string& replacement) {
    return check_spoiled("gemm", {{{"m", 64}, {"n", 64}, {"k", 48}}},
                         {{"k0_tile_x", 32},
                          {"k0_tile_y", 32},
                          {"k0_tile_s0", 16},
                          {"k0_block_x", 16},
                          {"k0_block_y", 8},
                          {"k0_shared_A", 1},
                          {"k0_shared_B", 1},
                          {"k0_stages", 2}},
                         pattern, replacement);
  }

  static constexpr Seconds limit{300};
  const Sandbox box_;
  const OnStage on_{Stage::sass};
  tuner::Device device_{tuner::find_device(on_.device()), 1};
};

TEST_F(PlantedInMachineCode, AMissingBarrierIsARace) {
  EXPECT_EQ(check_spoiled_product(R"(__syncthreads\(\))", "").status, Status::crashed);
  EXPECT_THAT(on_.faults(), ::testing::ContainsRegex("race: warp .* with no barrier since"));
}

TEST_F(PlantedInMachineCode, AMissingBarrierInASortIsARace) {
  const tuner::Reply reply =
      check_spoiled("sort:u32", {{{"n", 1000}}}, {{"warps", 4}, {"keys_per_thread", 8}},
                    R"(__syncthreads\(\))", "");
  EXPECT_EQ(reply.status, Status::crashed);
  EXPECT_THAT(on_.faults(), HasSubstr("with no barrier since"));
}

TEST_F(PlantedInMachineCode, AMissingWaitForAsynchronousCopiesGivesWrongResults) {
  const tuner::Reply reply = check_spoiled_product(R"(cp\.async\.wait_[^;]*;)", "");
  EXPECT_EQ(reply.status, Status::wrong);
  EXPECT_THAT(reply.log, HasSubstr("differ"));
}

TEST_F(PlantedInMachineCode, AStrayWriteBeyondTheGuardBandsIsAnIllegalAddress) {
  const tuner::Reply reply = check_spoiled_product(R"(__syncthreads\(\))", "$&; C[200000] = 0");
  EXPECT_THAT(reply.log, HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS"));
  EXPECT_THAT(on_.faults(),
              ::testing::ContainsRegex("STG.* writes 4 bytes .* outside any allocation"));
}

TEST_F(PlantedInMachineCode, AStrayWriteJustPastTheEndBreaksAGuardBand) {
  EXPECT_EQ(check_spoiled_product(R"(__syncthreads\(\))", "$&; C[64 * 64] = 0").log,
            "wrote past the end of C");
}

}  // namespace
}  // namespace warptune::test
