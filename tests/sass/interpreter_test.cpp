// The interpreter itself, on the programs beside this file: their results, their counts, and the
// faults that are planted in them.

#include "tests/support/harness.hpp"
#include "tests/support/sass/machine.hpp"

namespace warptune::test {
namespace {

using Expected = std::map<std::string, int64_t>;

class Interpreter : public ::testing::Test {
 protected:
  Completed run(const Words& command, const Words& options = {}) {
    const Completed done =
        box_.run(interpreted(options + Words{"--json", "counts.json"}) + command);
    counts_ = Json::parse(read_file(box_.path("counts.json")));
    return done;
  }

  /// Builds tests/sass/NAME.cu, and returns the path of the result.
  std::string build(const std::string& name, const Words& options = {}) {
    const std::string result = box_.path(name + std::to_string(++builds_));
    box_.output(Words{"nvcc", "-std=c++20", "-arch=sm_90", "-cudart", "shared", "--extended-lambda",
                      "-I", source_path(""), source_path("tests/sass/" + name + ".cu"), "-o",
                      result} +
                options);
    return result;
  }

  std::string build_with_driver(const std::string& name) {
    return build(name, {"-L", STAND_IN_FOLDER "/lib", "-Xlinker", "-l:libcuda.so.1"});
  }

  void expect_passes(const std::string& program) {
    const Completed done = run({program});
    EXPECT_EQ(done.status, 0) << done.out << done.err;
    EXPECT_GT(counts_["total"]["instructions"].integer(), 0);
  }

  static void expect_counts(const Json& counts, const Expected& expected) {
    for (const auto& [name, value] : expected) EXPECT_EQ(counts[name].integer(), value) << name;
  }

  /// The counts of tests/sass/counts.cu follow from its text.
  void expect_known_counts(int64_t blocks, bool sampled) {
    run({build("counts"), std::to_string(blocks)}, sampled ? Words{"--sample"} : Words{});
    const Json::Array& sections = counts_["sections"].array();
    ASSERT_EQ(sections.size(), 4U);
    const int64_t threads = 20 * blocks * 256;
    expect_counts(sections[0]["total"],
                  {{"mallocs", 2}, {"memsets", 1}, {"bytes_to_device", 400}, {"launches", 0}});
    const Json& saxpy = sections[1]["kernels"].array().at(0);
    int64_t classified = 0;
    for (const auto& [name, count] : saxpy["by_class"].object()) classified += count.integer();
    EXPECT_EQ(saxpy["name"].string(), "saxpy");
    expect_counts(saxpy, {{"launches", 20},
                          {"blocks_min", blocks},
                          {"blocks_max", blocks},
                          {"threads", 256},
                          {"flops", 2 * threads},
                          {"sectors", 3 * threads / 8},
                          {"ideal_sectors", 3 * threads / 8},
                          {"l2_bytes", 12 * threads},
                          {"instructions", classified},
                          {"thread_instructions", 32 * classified}});
    expect_counts(saxpy["by_class"], {{"fp32", threads / 32}, {"global", 3 * threads / 32}});
    expect_counts(sections[2]["total"], {{"sectors", 96}, {"ideal_sectors", 12}});
    expect_counts(sections[3]["kernels"].array().at(0),
                  {{"shared_wavefronts", 8}, {"ideal_wavefronts", 2}, {"shared_bytes", 4096}});
    expect_counts(
        counts_["total"],
        {{"launches", 23}, {"frees", 1}, {"syncs", 1}, {"bytes_to_host", 8}, {"faults", 0}});
    EXPECT_EQ(counts_["kernels"].array().back()["capped"].boolean(), sampled);
  }

  const Sandbox box_;
  Json counts_;

 private:
  int builds_ = 0;
};

TEST_F(Interpreter, ArithmeticMatchesTheHosts) { expect_passes(build("arithmetic")); }
TEST_F(Interpreter, ThreadsCooperate) { expect_passes(build("cooperation")); }
TEST_F(Interpreter, TensorCoresMultiply) { expect_passes(build("tensors")); }
TEST_F(Interpreter, TheDriverKeepsItsRules) { expect_passes(build_with_driver("driver")); }

TEST_F(Interpreter, CountsEveryBlock) { expect_known_counts(10, false); }

TEST_F(Interpreter, ScalesASampleAndModelsAStreamAtTheRateOfDram) {
  expect_known_counts(1 << 18, true);
  const Json& saxpy = counts_["sections"].array().at(1)["kernels"].array().at(0);
  EXPECT_EQ(saxpy["bound"].string(), "dram");
  const double dram_us = saxpy["l2_bytes"].real() / sass::h100.dram_bytes_per_us;
  EXPECT_NEAR(saxpy["model_us"].real(), dram_us, 0.02 * dram_us);
}

TEST_F(Interpreter, NamesTheKernelTheInstructionAndTheReasonOfAFault) {
  const std::map<std::string, Words> faults = {
      {"overrun", {"overrun", "STG", "thread 63 writes 4 bytes", "outside any allocation"}},
      {"freed", {"overrun", "STG", "outside any allocation"}},
      {"misaligned", {"misaligned", "STG.E.64", "which is misaligned"}},
      {"shared_overrun", {"shared_overrun", "STS", "outside shared memory"}},
      {"race", {"race", "STS", "no barrier since"}},
      {"early_copy", {"early_copy", "no barrier since"}},
      {"spin", {"spin", "LDG", "deadlock"}},
      {"two_barriers", {"two_barriers", "BAR", "deadlock"}},
      {"unknown_instruction", {"unknown instruction IMMA"}},
      {"unknown_modifier", {"PRMT", "unknown modifier F4E"}},
      {"trap", {"trap", "BPT", "trapped"}}};
  const std::string program = build_with_driver("faults");
  for (const auto& [name, words] : faults) {
    const Completed done = run({program, name});
    EXPECT_EQ(done.status, 70) << name;
    EXPECT_EQ(counts_["total"]["faults"].integer(), 1) << name;
    for (const std::string& word : words) EXPECT_THAT(done.err, HasSubstr(word));
  }
  EXPECT_EQ(run({program, "race"}, {"--allow-races"}).status, 0);
  // Under the driver the launch succeeds, and the wait and every later call return the error.
  const std::string cubin = build("faults", {"-cubin"});
  for (const auto& [name, code] :
       Expected{{"overrun", 700}, {"misaligned", 716}, {"unknown_instruction", 715}})
    EXPECT_EQ(run({program, name, cubin}).out, fmt::format("0 {0} {0}\n", code));
}

TEST_F(Interpreter, ItsDeviceSaysThatItIsNoGpu) {
  for (const char* machine : {"h100", "a100", "small"}) {
    EXPECT_THAT(run({built_path("warptune"), "devices"}, {"--machine", machine}).out,
                ::testing::ContainsRegex("cuda:0 +SASS model of .*, no GPU"));
  }
}

}  // namespace
}  // namespace warptune::test
