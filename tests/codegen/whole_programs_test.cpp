// The program around a region: each file of tests/nests/programs is emitted, built with OpenMP and
// run, and must print the line after its `// prints: `, as the original does. A file may also state
// `// options: ` for `emit`, and a `// note: ` that `emit` must give.

#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

/// The rest of the line after `label`, or nothing.
std::string stated(const std::string& source, const std::string& label) {
  const size_t found = source.find(label);
  if (found == std::string::npos) return "";
  const size_t begin = found + label.size();
  return source.substr(begin, source.find('\n', begin) - begin);
}

class WholeProgram : public ::testing::TestWithParam<std::string> {
 protected:
  const Sandbox box_;
  const std::string file_ = source_path("tests/nests/programs/" + GetParam() + ".c");
  const std::string source_ = read_file(file_);
  const Words options_ = split(stated(source_, "// options: "), ' ');
};

TEST_P(WholeProgram, PrintsWhatTheOriginalDoes) {
  const std::string expected = stated(source_, "// prints: ") + "\n";
  ASSERT_EQ(box_.run_original(file_, {"-fopenmp"}), expected);
  for (const std::string target : {"c", "opencl"}) {
    const Completed emitted = box_.run_emitted(file_, target, options_);
    EXPECT_EQ(emitted.status, 0) << target << "\n" << emitted.err;
    EXPECT_EQ(emitted.out, expected) << target;
  }
}

TEST_P(WholeProgram, PassesTheCheckWithItsNotes) {
  const OnStage stage(Stage::oclgrind);
  const Completed done =
      box_.warptune(Words{"check", file_, "--device", "opencl", "--variants", "1"} + options_);
  EXPECT_EQ(done.status, 0) << done.out << done.err;
  const std::string note = stated(source_, "// note: ");
  if (note.empty()) {
    EXPECT_THAT(done.err, ::testing::Not(HasSubstr("original loops run")));
  } else {
    EXPECT_THAT(done.err, HasSubstr(note));
  }
}

INSTANTIATE_TEST_SUITE_P(, WholeProgram, ::testing::ValuesIn(stems_in("tests/nests/programs")),
                         [](const auto& info) { return info.param; });

TEST(GlobalCounter, KeepsItsValueForAnotherFile) {
  const Sandbox box;
  box.write("fill.c", R"(int i;
void fill(int n, int* a) {
#pragma scop
  for (i = 0; i < n; i++) a[i] = i;
#pragma endscop
})");
  box.write("main.c", R"(extern int i;
void fill(int, int*);
int main(void) { int a[5]; fill(5, a); return i; })");
  box.json({"emit", "fill.c", "--target", "c", "-o", "out"});
  box.output({"cc", "-fopenmp", "main.c", "out/fill.c", "out/fill_device.c", "-lm"});
  EXPECT_EQ(box.run({"./a.out"}).status, 5);
}

TEST(OtherBuild, RunsTheOriginalLoopsOnlyIfTheRegionWouldDiffer) {
  const Sandbox box;
  box.write("kinds.h", R"(#ifdef WIDE
typedef long number;
#else
typedef short number;
#endif
enum {
#if defined(LATE)
  first,
#endif
  base
};)");
  box.write("f.c", R"(#include <stdio.h>
#include "kinds.h"
#ifndef GAIN
#define GAIN (-2)
#endif
#ifndef HALF
#define HALF 2
#endif
#ifndef STEP_1
#define STEP_1 (10)
#endif
#define STEP(k) STEP_##k
#ifdef LOUD
#define GREETING "hello"
#endif
static int later(int x);
int main(void) {
  number a[4] = {1, 2, 3, 4};
#pragma scop
  for (int i = 0; i < 4; i++) {
    a[i] = later(a[i]) * GAIN + base + 1 / HALF * 2 + STEP(1);
#ifdef MORE
    a[i] += 100;
#endif
  }
#pragma endscop
  printf("%d", (int)a[3]);
}
static int later(int x) {
#ifndef PLAIN
  x += 1;
#endif
  return x;
})");
  box.json({"emit", "f.c", "--target", "c", "-o", "out"});
  // In place of the kernels, this shows whether they would have run.
  box.write("spy.c",
            "int puts(const char*);\n"
            "int warptune_f_region0(void* const* o) { return puts(\"offloaded\") < 0; }");
  const std::map<std::string, std::string> printed = {{"-DLOUD", "offloaded\n0"},
                                                      {"-DHALF=2", "offloaded\n0"},
                                                      {"-DHALF=2.0", "1"},
                                                      {"-DWIDE", "0"},
                                                      {"-DLATE", "1"},
                                                      {"-DGAIN=3", "25"},
                                                      {"-DSTEP_1=20", "10"},
                                                      {"-DMORE", "100"},
                                                      {"-DPLAIN", "2"}};
  for (const auto& [flag, expected] : printed) {
    box.output({"cc", flag, "out/f.c", "spy.c"});
    EXPECT_EQ(box.output({"./a.out"}), expected) << flag;
  }
}

TEST(MissingDevice, CostsOneLineUnlessOffloadingIsDemanded) {
  const Sandbox box;
  box.write("f.c", R"(#include <stdio.h>
int main(void) {
  int a[4] = {1, 2, 3, 4};
  for (int round = 0; round < 3; round++) {
#pragma scop
    for (int i = 0; i < 4; i++) a[i] *= 2;
#pragma endscop
  }
  printf("%d", a[3]);
})");
  for (const std::string target : {"opencl", "glsl"}) {
    box.json({"emit", "f.c", "--target", target, "-o", target});
    box.output({"cc", target + "/f.c", target + "/f_device.c", "-lOpenCL", "-lvulkan", "-lm"});
    const auto run = [&](const std::string& setting) {
      return box.run({"OCL_ICD_VENDORS=" + box.path("none.icd"), "VK_LOADER_DRIVERS_SELECT=none",
                      "WARPTUNE_OFFLOAD=" + setting, "./a.out"});
    };
    const Completed usual = run("");
    EXPECT_EQ(usual.status, 0) << target;
    EXPECT_EQ(usual.out, "32");
    EXPECT_THAT(split(usual.err, '\n'), ::testing::ElementsAre(HasSubstr("original loops run")));
    const Completed demanded = run("always");
    EXPECT_EQ(demanded.status, 1);
    EXPECT_EQ(demanded.out, "");
    const Completed declined = run("never");
    EXPECT_EQ(declined.out + declined.err, "32");
  }
}

TEST(FailedDownload, LeavesTheDataForTheOriginalLoops) {
  const Sandbox box;
  box.write("f.c", R"(#include <stdio.h>
int main(void) {
  int a[4] = {1, 2, 3, 4}, b[4] = {5, 6, 7, 8};
#pragma scop
  for (int i = 0; i < 4; i++) a[i] *= 2, b[i] *= 3;
#pragma endscop
  printf("%d %d", a[3], b[3]);
})");
  // The first download seems to succeed, with other bytes, and the second fails.
  box.write("failing.c", R"(#include <string.h>
int clEnqueueReadBuffer(void* queue, void* buffer, int blocking, size_t at, size_t bytes, void* to) {
  static int calls;
  memset(to, 1, bytes);
  return calls++ == 0 ? 0 : -5;
})");
  box.json({"emit", "f.c", "--target", "opencl", "-o", "out"});
  box.output({"cc", "out/f.c", "out/f_device.c", "failing.c", "-lOpenCL", "-lm"});
  const OnStage stage(Stage::oclgrind);
  const Completed done = box.run({"WARPTUNE_OFFLOAD=", "./a.out"});
  EXPECT_EQ(done.out, "8 24");
  EXPECT_THAT(done.err, HasSubstr("clEnqueueReadBuffer failed"));
}

TEST(LongCount, StopsAtASignal) {
  const Sandbox box;
  const Completed done =
      box.run({"timeout", "--preserve-status", "-k", "20", "1", built_path("warptune"), "emit",
               "jacobi2d", "--size", "n=10,steps=2000000000", "--json", "--target", "debug"});
  EXPECT_EQ(done.status, 130) << done.err;
}

}  // namespace
}  // namespace warptune::test
