// From stored results to a user's terminal, build and program.

#include <thread>

#include "tests/support/harness.hpp"
#include "warptune/warptune.hpp"

namespace warptune::test {
namespace {

using ::testing::ElementsAre;
using ::testing::Not;

class Browsing : public ::testing::Test {
 protected:
  /// `times` are those of a=1, a=2 and so on.
  void record(const std::string& gpu, int n, const Words& times) const {
    std::string text = "a,time_ms\n";
    for (int a = 0; const std::string& time : times) text += fmt::format("{},{}\n", ++a, time);
    box_.json(
        {"import", box_.write("blur.csv", text), "--gpu", gpu, "--size", fmt::format("n={}", n)});
  }

  void SetUp() override {
    record("NVIDIA A100", 100, {"1", "1.1", "3", ""});
    record("NVIDIA A100", 10000, {"30", "11", "10", "12"});
    record("AMD MI250", 100, {"2", "2.2", "9", "9"});
  }

  std::string best(const Words& options) const {
    const Json found = box_.json(Words{"best", "blur"} + options);
    return fmt::format("{} {}", found["config"]["a"].integer(), found["match"].string());
  }

  const Sandbox box_;
};

TEST_F(Browsing, FallsBackToTheNearestSizeThenDeviceAndSaysSo) {
  EXPECT_EQ(best({"--gpu", "a100", "--size", "n=10000"}), "3 exact");
  EXPECT_EQ(best({"--gpu", "a100", "--size", "n=2000"}), "3 nearest size");
  EXPECT_EQ(best({"--gpu", "MI250", "--size", "n=10000"}), "1 nearest size");
  EXPECT_EQ(best({"--gpu", "NVIDIA H100", "--size", "n=10000"}), "3 nearest device");
  EXPECT_EQ(best({"--gpu", "NVIDIA H100", "--size", "n=9000"}), "3 nearest size and device");
  box_.expect_refusal({"best", "blur", "--gpu", "a100", "--size", "n=99", "--exact"}, 1, "exact");
  box_.expect_refusal({"best", "blurr"}, 1, "blur");
  EXPECT_EQ(box_.json({"best", "blur", "--gpu", "MI", "--top", "2"})["top"].compact(),
            R"([{"config":{"a":1},"time_ms":2.0},{"config":{"a":2},"time_ms":2.2}])");
}

TEST_F(Browsing, FindsTheConfigsThatLoseLeast) {
  const Json one = box_.json({"best", "blur", "--portable", "1"});
  EXPECT_EQ(one["configs"].compact(), R"([{"a":2}])");
  EXPECT_NEAR(one["slowdown"].real(), 1.1, 1e-6);
  EXPECT_NEAR(box_.json({"best", "blur", "--portable", "2"})["slowdown"].real(), 1, 1e-6);
  EXPECT_EQ(box_.json({"best", "blur", "--portable", "1", "--size", "n=100"})["configs"].compact(),
            R"([{"a":1}])");
}

TEST_F(Browsing, ListsShowsAndPrunes) {
  EXPECT_EQ(box_.json({"list"})["studies"].array().size(), 3U);
  EXPECT_EQ(box_.json({"list", "blur", "--gpu", "MI", "--runs"})["runs"].array().size(), 1U);
  const Json failed = box_.json({"show", "--study", "1", "--failed"})["trials"].array().at(0);
  EXPECT_EQ(box_.json({"show", "--trial", failed["trial"].compact()})["config"].compact(),
            R"({"a":4})");
  EXPECT_THAT(box_.query("SELECT count(*) FROM results"), ElementsAre("12"));
  box_.expect_refusal({"prune"}, 2, "say what to delete");
  EXPECT_THAT(box_.json({"prune", "--older-than", "1d"})["studies"].array(), ::testing::IsEmpty());
  EXPECT_THAT(box_.warptune({"prune", "blur", "--gpu", "A100", "--dry-run"}).out,
              HasSubstr("Would delete 2"));
  EXPECT_THAT(box_.query("SELECT count(*) FROM results"), ElementsAre("12"));
  box_.json({"prune", "blur", "--gpu", "A100"});
  EXPECT_THAT(box_.query("SELECT DISTINCT device FROM results"), ElementsAre("AMD MI250"));
  EXPECT_THAT(box_.query("PRAGMA foreign_key_check"), ElementsAre());
}

TEST_F(Browsing, AReadOnlyDatabaseAnswers) {
  namespace fs = std::filesystem;
  fs::create_directory(box_.path("locked"));
  fs::copy_file(box_.path("test.db"), box_.path("locked/a b?.db"));
  box_.output({"chmod", "-R", "a-w", "locked"});
  // Without these, root may write anywhere.
  const Words mortal = getuid() == 0 ? Words{"setpriv", "--bounding-set=-dac_override"} : Words{};
  EXPECT_THAT(box_.output(mortal + Words{built_path("warptune"), "best", "blur", "--gpu", "MI",
                                         "--db", "locked/a b?.db"}),
              HasSubstr("Match: exact"));
  EXPECT_EQ(box_.output({"ls", "locked"}), "a b?.db\n");
  box_.output({"chmod", "-R", "u+w", "locked"});
}

TEST_F(Browsing, TheLibraryAnswersManyThreads) {
  const std::string before = read_file(box_.path("test.db"));
  const Results results(box_.path("test.db"));
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int n = 100; n < 10000; n += 77)
        EXPECT_EQ(results.find("blur", {{"n", n}}, "A100")["a"].integer, n < 1000 ? 1 : 3) << n;
    });
  }
  threads.clear();
  EXPECT_EQ(results.find("blur", {{"n", 5}}, "MI")->match,
            results.find("blur", {{"n", 5}}, "MI")->match);
  EXPECT_FALSE(results.find("blurr"));
  EXPECT_THAT(warptune_error(), HasSubstr("blur"));
  EXPECT_THROW(Results(box_.path("missing.db")), std::runtime_error);
  EXPECT_EQ(read_file(box_.path("test.db")), before);
  EXPECT_THAT(box_.output({"ldd", built_path("libwarptune.so")}),
              Not(::testing::ContainsRegex("isl|clang|cuda|OpenCL")));
}

class Building : public ::testing::Test {
 protected:
  void SetUp() override {
    box_.write("fill.cl", source_);
    box_.write("fill.toml", R"toml(source = "fill.cl"
constraints = ["n % items == 0"]
[sizes]
n = 64
[parameters]
items = [4, 8]
[defines]
threads_x = "min(n // items, 16)"
[arguments]
out = { length = "n" }
[kernel]
name = "fill"
block = "threads_x"
threads = "n / items"
)toml");
  }

  void tune(int n, int items) const {
    box_.json({"tune", "fill.toml", "--size", fmt::format("n={}", n), "--config",
               fmt::format("items={}", items)});
  }

  const Sandbox box_;
  const OnStage on_{Stage::oclgrind};
  const std::string source_ = R"(__kernel void fill(__global int* out, int n) {
  for (int i = 0, at = get_global_id(0) * items; i < items && at < n; ++i) out[at + i] = 1 + 0 * threads_x;
})";
};

TEST_F(Building, FlagsAndHeadersAreWorkedOutForTheSizeAskedFor) {
  tune(64, 8);
  tune(4096, 4);
  EXPECT_THAT(box_.warptune({"best", "fill", "--size", "n=40", "--format", "flags"}).out,
              HasSubstr("-Ditems=8 -Dthreads_x=5"));
  // The nearer winner is not valid here.
  EXPECT_EQ(box_.json({"best", "fill", "--size", "n=68"})["config"]["items"].integer(), 4);
  box_.expect_refusal({"best", "fill", "--size", "n=7"}, 1, "valid");

  box_.write("fill.h", box_.warptune({"best", "fill", "--format", "header"}).out);
  box_.write("main.c", R"(#include <stdio.h>
#include "fill.h"
int main(void) {
  static const int sizes[] = {40, 68, 8000, 7};
  for (int i = 0; i < 4; ++i) {
    fill_config c;
    if (fill_select("any", sizes[i], &c))
      printf("%lld %lld %lld,", c.items_, c.launches[0].block[0], c.launches[0].grid[0]);
  }
  return 0;
})");
  for (const Words& compiler : {Words{"cc", "-std=c99"}, Words{"c++", "-xc++"}}) {
    box_.output(compiler + Words{"-Wall", "-Wextra", "-pedantic", "-Werror", "main.c"});
    EXPECT_EQ(box_.output({"./a.out"}), "8 5 1,4 16 2,4 16 125,");
  }
}

TEST_F(Building, AnEditMakesResultsStaleButNeverStopsABuild) {
  tune(64, 8);
  box_.write("fill.cl", replace_all(source_, "= 1 +", "= 2 +"));
  box_.expect_refusal({"best", "fill.toml"}, 1, "other source text");
  EXPECT_TRUE(box_.json({"best", "fill"})["stale"].boolean());
  box_.expect_refusal({"best", "fill", "--exact"}, 1, "fill.cl has changed");

  const Words emit = {"emit", "fill.toml", "--for-build", "-o", "out"};
  EXPECT_THAT(box_.warptune(emit).err, HasSubstr("previous winner"));
  EXPECT_THAT(read_file(box_.path("out/fill_config.h")), HasSubstr("FILL_items 8"));
  EXPECT_THAT(box_.warptune(emit + Words{"--built-with", "nvcc 12.1.3"}).err,
              HasSubstr("is built with nvcc 12.1.3"));
  box_.write("fill.toml", replace_all(read_file(box_.path("fill.toml")), "[4, 8]", "[4, 16]"));
  EXPECT_THAT(box_.warptune(emit).err, HasSubstr("the default config"));
  EXPECT_THAT(read_file(box_.path("out/fill_config.h")), HasSubstr("FILL_items 4"));

  tune(64, 16);
  EXPECT_THAT(box_.warptune({"list"}).out, HasSubstr("stale: "));
  EXPECT_EQ(box_.json({"best", "fill"})["config"]["items"].integer(), 16);
  EXPECT_EQ(box_.json({"prune", "--stale"})["studies"].array().at(0)["study"].integer(), 1);
}

}  // namespace
}  // namespace warptune::test
