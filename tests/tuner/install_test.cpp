// warptune as it is installed, away from the checkout.

#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

using ::testing::ContainsRegex;

class Installed : public ::testing::Test {
 protected:
  void SetUp() override {
    box_.output({"cmake", "--install", BUILD_FOLDER, "--prefix", box_.path("first")});
    std::filesystem::rename(box_.path("first"), prefix_);
  }

  void tune(int rows) const {
    box_.output({prefix_ + "/bin/warptune", "tune", examples_ + "/stencil/stencil.toml", "--size",
                 "width=20,height=18", "--config",
                 fmt::format("block_x=8,block_y=2,rows={}", rows)});
  }

  const Sandbox box_;
  const OnStage on_{Stage::oclgrind};
  const std::string prefix_ = box_.path("moved");
  const std::string examples_ = prefix_ + "/share/doc/warptune/examples";
};

TEST_F(Installed, BuildsAndRunsItsExamples) {
  box_.output({"cmake", "-GNinja", "-S", examples_ + "/programs", "-B", "b",
               "-DCMAKE_PREFIX_PATH=" + prefix_, "-DRESULTS=" + box_.path("test.db")});
  const Words build = {"cmake", "--build", "b"};
  EXPECT_THAT(box_.output(build), HasSubstr("gets its default config"));
  EXPECT_THAT(box_.output({"b/built_in"}), HasSubstr("rows=1;"));
  tune(4);
  box_.output(build);
  EXPECT_THAT(box_.output({"b/built_in"}), HasSubstr("rows=4; 100 x 75 blocks"));
  EXPECT_THAT(box_.output(build), ::testing::Not(HasSubstr("Linking")));

  const std::string before = box_.output({"b/built_in"});
  const std::string source = examples_ + "/stencil/stencil.cl";
  write_file(source, read_file(source) + "void added(void) {}\n");
  EXPECT_THAT(box_.output(build), HasSubstr("previous winner"));
  EXPECT_NE(box_.output({"b/built_in"}), before);

  EXPECT_THAT(box_.output({"b/look_up", "test.db", "802", "82"}),
              ContainsRegex("nearest size; .*-Drows=4.*diffuse on 100 x 10 blocks of 8 x 2"));
  EXPECT_THAT(box_.output({"b/tune_in_place", "own.db", "--evals", "2"}),
              ContainsRegex("[0-9]+ blocks of (16|64) threads"));
}

TEST_F(Installed, IsFoundByPkgConfig) {
  tune(2);
  box_.output({"sh", "-c",
               R"sh(export PKG_CONFIG_PATH=$(echo "$0"/lib*/pkgconfig)
                  cc "$1" $(pkg-config --cflags --libs warptune) \
                    -Wl,-rpath,"$(pkg-config --variable=libdir warptune)")sh",
               prefix_, examples_ + "/programs/look_up.c"});
  EXPECT_THAT(box_.output({"./a.out", "test.db", "20", "18"}), HasSubstr("exact; "));
}

TEST_F(Installed, HasAManPageAndCompletion) {
  EXPECT_THAT(read_file(prefix_ + "/share/man/man1/warptune.1"), HasSubstr("\\-\\-portable"));
  EXPECT_EQ(box_.output({"bash", "-c",
                         R"(. "$0"; COMP_WORDS=(warptune best --po); COMP_CWORD=2; _warptune
                            echo "${COMPREPLY[@]}")",
                         prefix_ + "/share/bash-completion/completions/warptune"}),
            "--portable\n");
}

TEST(Configuring, OnlyOurPresetsMakeWarningsErrors) {
  const Sandbox box;
  const auto commands = [&](const std::string& folder, const Words& options) {
    box.output(Words{"cmake", "-GNinja", "-B", box.path(folder)} + options);
    return box.output({"ninja", "-C", folder, "-t", "commands"});
  };
  const auto lenient = ::testing::AllOf(HasSubstr("-O3"), ::testing::Not(HasSubstr("-Werror")),
                                        ::testing::Not(HasSubstr("warptune-tests")));
  EXPECT_THAT(commands("plain", {"-S", SOURCE_FOLDER}), lenient);
  box.write("user/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
    project(user C)
    include(FetchContent)
    FetchContent_Declare(warptune SOURCE_DIR ${SOURCES})
    FetchContent_MakeAvailable(warptune))");
  EXPECT_THAT(
      commands("fetched", {"-S", "user", "-DSOURCES=" SOURCE_FOLDER, "-DCMAKE_BUILD_TYPE=Release"}),
      lenient);
  EXPECT_THAT(
      commands("ours", {"-S", SOURCE_FOLDER, "--preset", "default", "-DWARPTUNE_TESTS=OFF"}),
      HasSubstr("-Wall -Wextra -Werror"));
}

TEST(Configuring, OneTargetBuildsAllThatIsInstalled) {
  const Sandbox box;
  box.output({"cmake", "-GNinja", "-S", SOURCE_FOLDER, "-B", "plain"});
  const auto commands = [&](const char* target) {
    return split(box.output({"ninja", "-C", "plain", "-t", "commands", target}), '\n');
  };
  EXPECT_THAT(commands("warptune_installable"),
              ::testing::UnorderedElementsAreArray(commands("all")));
}

}  // namespace
}  // namespace warptune::test
