// Each program of tests/nests goes through every target and stand-in, and each of
// tests/nests/refused must be refused at the line that it marks.

#include <algorithm>
#include <regex>

#include "core/serialize.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/random_program.hpp"

namespace warptune::test {
namespace {

/// The rest of the line after `label`.
std::string stated(const std::string& source, const std::string& label) {
  const size_t begin = source.find(label) + label.size();
  return source.substr(begin, source.find('\n', begin) - begin);
}

std::string param_name(const ::testing::TestParamInfo<std::string>& info) { return info.param; }

class NestProgram : public ::testing::TestWithParam<std::string> {
 protected:
  const Sandbox box_;
  const std::string file_ = source_path("tests/nests/" + GetParam() + ".c");
};

TEST_P(NestProgram, VariantsAreRightAndFreeOfRaces) {
  box_.expect_correct(Stage::oclgrind, file_, test_runs(6));
  box_.expect_correct(Stage::oclgrind, file_, 2, {"--keep-schedule"});
}

TEST_P(NestProgram, VariantsAreRightOnVulkan) {
  if (GetParam() != "mathematics" && GetParam() != "wide_bounds")
    return box_.expect_correct(Stage::lavapipe, file_, test_runs(3));
  const Completed done = box_.warptune({"check", file_, "--device", "vulkan"});
  EXPECT_EQ(done.status, 2);
  EXPECT_THAT(done.err, HasSubstr("Vulkan's shaders"));
}

TEST_P(NestProgram, HasTheStatedParallelism) {
  const Json parameters = box_.json({"space", file_})["parameters"];
  int axes = 0;
  for (const auto& [name, values] : parameters.object()) {
    if (name.find("_block_") != std::string::npos) axes = std::max(axes, name.back() - 'x' + 1);
  }
  EXPECT_EQ(axes, std::stoi(stated(read_file(file_), "parallel: ")));
}

TEST_P(NestProgram, EmittedProgramsPrintTheSame) {
  const std::string expected = box_.run_original(file_);
  for (const std::string target : {"opencl", "cuda", "c"}) {
    const Completed emitted = box_.run_emitted(file_, target);
    EXPECT_EQ(emitted.status, 0) << target << "\n" << emitted.err;
    EXPECT_EQ(emitted.out, expected) << target;
    EXPECT_THAT(emitted.err, ::testing::Not(HasSubstr("stays on the host"))) << target;
  }
}

INSTANTIATE_TEST_SUITE_P(, NestProgram, ::testing::ValuesIn(stems_in("tests/nests")), param_name);

class RefusedProgram : public ::testing::TestWithParam<std::string> {};

TEST_P(RefusedProgram, NamesTheFileTheLineAndTheCause) {
  const Sandbox box;
  const std::string file = source_path("tests/nests/refused/" + GetParam() + ".c");
  const std::string source = read_file(file);
  const auto line = 1 + std::ranges::count(source.substr(0, source.find("// here")), '\n');
  const Completed done = box.warptune({"tune", file});
  EXPECT_EQ(done.status, 2);
  EXPECT_THAT(done.err, HasSubstr(fmt::format("{}.c:{}:", GetParam(), line)));
  EXPECT_THAT(done.err, HasSubstr(stated(source, "// error: ")));
  EXPECT_FALSE(std::filesystem::exists(box.path("test.db")));
}

INSTANTIATE_TEST_SUITE_P(, RefusedProgram, ::testing::ValuesIn(stems_in("tests/nests/refused")),
                         param_name);

class RandomPrograms : public ::testing::TestWithParam<int> {};

// Two shards, so that both cores of a small machine have work.
TEST_P(RandomPrograms, MatchTheHostCompiler) {
  for (int seed = GetParam(); seed < test_runs(24); seed += 2) {
    const Sandbox box;
    const std::string file = box.write("random.c", random_program(seed));
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, read_file(file)));
    const Words schedule = seed % 5 == 4 ? Words{"--keep-schedule"} : Words{};
    box.expect_correct(Stage::oclgrind, file, 4,
                       Words{"--seed", std::to_string(seed), "-j", "1"} + schedule);
    const std::string target = seed % 8 < 6 ? "c" : seed % 2 == 0 ? "cuda" : "opencl";
    if (::testing::Test::HasFailure()) return;
    const Completed emitted = box.run_emitted(file, target, schedule);
    ASSERT_EQ(emitted.out, box.run_original(file)) << target << "\n" << emitted.err;
  }
}

TEST_P(RandomPrograms, MatchInOverlappedTilesGraphsAndCooperativeKernels) {
  int overlapped = 0;
  for (int seed = GetParam(); seed < test_runs(10); seed += 2) {
    const Sandbox box;
    const std::string file =
        box.write("random.c", seed % 5 == 4 ? random_program(seed) : random_sweeps(seed));
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, read_file(file)));
    const Json space = box.json({"emit", file, "-o", "out", "--target", "debug"});
    const Words options = {"--seed", std::to_string(seed), "-j", "1", "--config"};
    std::smatch match;
    const std::string explanation = space["explanation"].string();
    if (std::regex_search(explanation, match, std::regex(R"((schedule=\d+).*overlapped)"))) {
      ++overlapped;
      box.expect_correct(Stage::oclgrind, file, 3, options + Words{match[1]});
    }
    if (contains(explanation, "on the host"))
      box.expect_correct(Stage::sass, file, 2, options + Words{"cooperative=3"});
  }
  EXPECT_GT(overlapped, 0);
}

INSTANTIATE_TEST_SUITE_P(, RandomPrograms, ::testing::Values(0, 1));

}  // namespace
}  // namespace warptune::test
