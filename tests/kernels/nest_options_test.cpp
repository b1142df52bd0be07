// How C files are read, and the options that steer the generator.

#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

using ::testing::Not;

class Nests : public ::testing::Test {
 protected:
  std::string explain(const std::string& file, const Words& options = {}) const {
    return box_.output(Words{built_path("warptune"), "emit", file, "--target", "debug"} + options);
  }

  void expect_refusal(const Words& arguments, const std::string& cause) const {
    const Completed done = box_.warptune(arguments);
    EXPECT_EQ(done.status, 2);
    EXPECT_THAT(done.err, HasSubstr(cause));
  }

  std::string region(const std::string& parameters, const std::string& body) const {
    return box_.write(
        "nest.c", "void f(" + parameters + ") {\n#pragma scop\n" + body + "\n#pragma endscop\n}\n");
  }

  void write_project() const {
    box_.write("include/deep/scale.h", "#include \"../type.h\"\nvoid fill(number *a, int n);\n");
    box_.write("include/type.h", "typedef long number;\n");
    box_.write("lib/fill.c",
               "#include <deep/scale.h>\nvoid fill(number *a, int n) { while (n--) a[n] = n; }\n");
    box_.write("src/main.c", R"(#include <stdio.h>
#include <deep/scale.h>
int main(void) {
  number a[COUNT];
  fill(a, COUNT);
#pragma scop
  for (int i = 0; i < COUNT; i++) a[i] *= FACTOR;
#pragma endscop
  printf("%ld\n", a[COUNT - 1]);
})");
  }

  const Sandbox box_;
  const OnStage on_{Stage::oclgrind};
  const Words project_ = {"-I", "include", "-DCOUNT=40", "-D", "FACTOR=3", "--with", "lib/fill.c"};
};

TEST_F(Nests, AProgramOfSeveralFilesIsEmittedAsOneFolder) {
  write_project();
  EXPECT_EQ(box_.run_emitted("src/main.c", "opencl", project_).out, "117\n");
  // The user's own build may go on linking the other source.
  box_.output({"sh", "-c", "cc emitted-opencl/*.c lib/fill.c -Iinclude -lOpenCL"});
}

TEST_F(Nests, AnExtractedFileNeedsNoneOfItsSources) {
  write_project();
  box_.json(Words{"extract", "src/main.c", "-o", "main.scop"} + project_);
  box_.json(Words{"tune", "src/main.c", "--evals", "2", "--device", "opencl"} + project_);
  for (const char* folder : {"src", "lib", "include"})
    std::filesystem::remove_all(box_.path(folder));
  EXPECT_EQ(
      box_.json({"tune", "main.scop", "--evals", "3", "--device", "opencl"})["new_evaluations"]
          .integer(),
      1);
  EXPECT_EQ(box_.run_emitted("main.scop", "c", {"--best"}).out, "117\n");

  const std::string text = read_file(box_.path("main.scop"));
  EXPECT_THAT(text, Not(HasSubstr(box_.path(""))));
  expect_refusal({"space", box_.write("cut.scop", text.substr(0, 500))}, "invalid JSON");
  expect_refusal({"space", box_.write("edited.scop", replace_all(text, "COUNT 40", "COUNT 41"))},
                 "has been changed");
  expect_refusal(
      {"space", box_.write("new.scop", replace_all(text, "\"version\":1", "\"version\":9"))},
      "format version 9");
}

TEST_F(Nests, OptionsComeFromACompilationDatabase) {
  write_project();
  expect_refusal({"space", "src/main.c"}, "name its folder with -I");
  box_.write("build/compile_commands.json",
             fmt::format(R"([{{"directory": "{}", "file": "../src/main.c",
                              "command": "cc -I ../include -DCOUNT=5 -DFACTOR=2 -c ../src/main.c"}}])",
                         box_.path("build")));
  EXPECT_EQ(box_.run_emitted("src/main.c", "c", {"--with", "lib/fill.c"}).out, "8\n");
  expect_refusal({"space", "lib/fill.c", "--compile-commands", "build"},
                 "has no command for lib/fill.c");
}

TEST_F(Nests, FindsRegionsWithoutPragmas) {
  const std::string file = box_.write("plain.c", R"(#include <stdio.h>
static int work(int n, int a[n], int b[n]) {
  int i, total = 0;
  for (i = 0; i < n; i++) a[i] = i;
  for (i = 0; i < n; i++) b[i] = a[n - 1 - i] * 2;
  for (int round = 0; round < 2; round++) {
    printf("round %d\n", round);
    for (i = 0; i < n; i++) total += b[i];
  }
  return total;
}
int main(void) { int a[9], b[9]; printf("%d\n", work(9, a, b)); })");
  expect_refusal({"space", file}, "--function");
  expect_refusal({"space", file, "--function", "wrok"}, "it has work, main");
  EXPECT_THAT(box_.warptune({"space", file, "--function", "work"}).err,
              HasSubstr("plain.c:7: cannot offload the call of 'printf'"));
  EXPECT_EQ(box_.run_emitted(file, "c", {"--function", "work"}).out, "round 0\nround 1\n144\n");
  box_.expect_correct(Stage::oclgrind, file, 3, {"--function", "work"});
}

TEST_F(Nests, AFileAsEditorsSaveItGivesTheSameKernels) {
  const std::string source = read_file(source_path("examples/heat.c"));
  const std::string expected = explain(box_.write("heat.c", source));
  for (const std::string& saved :
       {"\xef\xbb\xbf" + source, replace_all(source, "\n", "\r\n"),
        replace_all(source, "#pragma scop", "\t#  pragma  SCOP /* caf\xe9 */")}) {
    EXPECT_EQ(explain(box_.write("heat.c", saved)), expected);
    box_.output({built_path("warptune"), "emit", "heat.c", "--target", "c", "-o", "out"});
    box_.output({"cc", "-fsyntax-only", "out/heat.c"});
  }
}

TEST_F(Nests, TheOriginalLoopsRunWhereTheKernelsMustNot) {
  const std::string file = box_.write("guarded.c", R"(#include <stdio.h>
static void shift(int n, const int *in, int *out) {
#pragma scop
#pragma warptune assume n % 4 == 0
  for (int i = 0; i < n; i++) out[i] = in[i] + 1;
#pragma endscop
}
int main(void) {
  int a[32] = {0};
  shift(8, a, a + 8);
  shift(8, a + 8, a + 9);
  shift(0, NULL, NULL);
  shift(3, a + 9, a + 20);
  for (int i = 0; i < 32; i++) printf("%d ", a[i]);
})");
  for (const std::string target : {"opencl", "cuda", "glsl", "c"}) {
    const Completed emitted = box_.run_emitted(file, target);
    EXPECT_EQ(emitted.out, box_.run_original(file));
    EXPECT_THAT(
        split(emitted.err, '\n'),
        ::testing::ElementsAre(HasSubstr("overlap"), HasSubstr("empty"), HasSubstr("line 4")));
  }
  expect_refusal({"check", file, "--size", "n=6", "--device", "opencl"},
                 "the assumption in line 4");
}

TEST_F(Nests, AMacroThatChangesAfterEmitGivesNoWrongResult) {
  const std::string file = box_.write("sized.c", R"(#include <stdio.h>
#ifndef N
#define N 5
#endif
int a[100];
int main(void) {
#pragma scop
  for (int i = 0; i < 2 * N; i++) a[i] = N;
#pragma endscop
  printf("%d", a[9] + a[13]);
})");
  EXPECT_EQ(box_.run_emitted(file, "c").out, "5");
  EXPECT_EQ(box_.output({"sh", "-c", "cc -DN=7 emitted-c/*.c && ./a.out"}), "14");
}

TEST_F(Nests, SizesPast32BitsGetWideIndices) {
  const std::string file = box_.write("huge.c", R"(#include <stdio.h>
#include <sys/mman.h>
static void mark(int n, char a[n][n]) {
#pragma scop
  for (int i = n - 3; i < n; i++) a[i][i] = i % 100;
#pragma endscop
}
int main(void) {
  const long n = 50000;
  char *a = mmap(0, n * n, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  mark(n, (void *)a);
  printf("%d %d", a[n * n - 1], a[n * n - n - 2]);
})");
  for (const std::string target : {"opencl", "c"}) {
    const Completed emitted = box_.run_emitted(file, target);
    EXPECT_EQ(emitted.out + emitted.err, "99 98") << target;
  }
}

TEST_F(Nests, RealInputsAreCapturedAndCached) {
  const std::string body = R"(
#include <math.h>
#include <stdio.h>
void roots(int n, double *a) {
#pragma scop
  for (int i = 0; i < n; i++) a[i] = sqrt(a[i] - 100);
#pragma endscop
})";
  expect_refusal({"check", box_.write("roots.c", body), "--size", "n=3", "--device", "opencl"},
                 "give the file a `main`");
  const std::string program = box_.write("roots.c", body + R"(
int main(void) { double a[] = {101, 104, 109}; roots(3, a); })");
  for (const bool first : {true, false}) {
    const Completed done = box_.warptune({"check", program, "--device", "opencl", "--json"});
    EXPECT_EQ(Json::parse(done.out)["sizes"].compact(), R"({"n":3})");
    EXPECT_EQ(contains(done.err, "running the `main`"), first);
  }
  box_.output({"sh", "-c", "for f in cache/warptune/references/*/a; do printf damaged > $f; done"});
  EXPECT_EQ(box_.json({"check", program, "--device", "opencl"})["failed"].integer(), 0);
}

TEST_F(Nests, SeededInputsGiveBarePointersTheirLengths) {
  const std::string packed =
      region("int n, double *packed, const double *x", R"(for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) packed[i * (i + 1) / 2 + j] = x[i] * x[j];)");
  EXPECT_EQ(box_.json({"check", packed, "--size", "n=20", "--device", "opencl"})["sizes"].compact(),
            R"({"n":20,"packed_length":210})");
  const std::string sparse = read_file(source_path("tests/nests/sparse.c"));
  const std::string library = box_.write(
      "sparse.c", replace_all(replace_all(sparse.substr(0, sparse.find("int main")), "static ", ""),
                              "#include \"report.h\"", ""));
  EXPECT_TRUE(box_.json({"tune", library, "--size", "n=40", "--evals", "3", "--device",
                         "opencl"})["best"]["confirmed"]
                  .boolean());
}

TEST_F(Nests, InputsThatAmplifyRoundingGetStrictVariants) {
  if (!__builtin_cpu_supports("fma")) GTEST_SKIP() << "the host cannot fuse";
  const OnStage fusing(Stage::pocl);
  const std::string file = region("int n, double *x", R"(for (int i = 0; i < n; i++) {
    x[i] /= 2;
    for (int t = 0; t < 200; t++) x[i] = 3.9 * x[i] - 3.9 * x[i] * x[i];
  })");
  const Words check = {"check", file, "--size", "n=50", "--variants", "2", "--device", "opencl"};
  const Completed done = box_.warptune(check);
  EXPECT_THAT(done.err, HasSubstr("amplify rounding"));
  EXPECT_THAT(done.out, ::testing::AllOf(HasSubstr("fp=strict"), HasSubstr("2 passed")));
  EXPECT_EQ(box_.json(check + Words{"--case", "fp=fused"}, 1)["passed"].integer(), 0);
}

TEST_F(Nests, ExplainsWhatHoldsALoopAndWhatIsCopied) {
  const std::string text =
      explain(region("int n, float a[n][n], float *out, float *even", R"(float unused[n];
for (int i = 1; i < n; i++)
  for (int j = 0; j < n; j++)
    a[i][j] += a[i - 1][j];
for (int i = 0; i < n; i++) out[i] = 1;
for (int i = 0; i < n; i += 2) even[i] = 1;
for (int i = 0; i < n; i++) unused[i] = a[i][i];)"));
  EXPECT_THAT(
      text,
      HasSubstr(
          "line 4: the loop over i carries a dependence: line 6 writes 'a', and line 6 reads it"));
  EXPECT_THAT(text, HasSubstr("parallel j: axis x"));
  EXPECT_THAT(text, HasSubstr("out: copied out\n"));
  EXPECT_THAT(text, HasSubstr("even: copied out, and in"));
  EXPECT_THAT(text, Not(HasSubstr("unused")));
}

TEST_F(Nests, SchedulesCanBeKeptSavedAndLoaded) {
  const std::string file = region("int n, int a[n][n]", R"(for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++) a[i][j] += a[i - 1][j] + a[i][j - 1];)");
  EXPECT_THAT(explain(file, {"--keep-schedule", "--save-schedule", "kept.yaml"}),
              HasSubstr("nothing is parallel"));
  const std::string skewed = explain(file, {"--save-schedule", "skewed.yaml"});
  EXPECT_THAT(skewed, HasSubstr("axis x"));
  EXPECT_THAT(explain(file, {"--load-schedule", "skewed.yaml"}),
              ::testing::EndsWith(skewed.substr(skewed.find("  kernel 0"))));
  EXPECT_THAT(explain(file, {"--load-schedule", "kept.yaml"}), HasSubstr("nothing is parallel"));
  box_.expect_correct(Stage::oclgrind, file, 3,
                      {"--load-schedule", "skewed.yaml", "--size", "n=21"});
  const std::string reversed = box_.write(
      "reversed.yaml", replace_all(read_file(box_.path("kept.yaml")), "[(i1)]", "[(-i1)]"));
  expect_refusal({"space", file, "--load-schedule", reversed}, "breaks a dependence");
  expect_refusal({"space", file, "--load-schedule", file}, "not a schedule");
}

TEST_F(Nests, AContextCanFreeALoop) {
  const std::string file =
      region("int n, int k, int *a", "for (int i = 0; i < n; i++) a[i + k] = a[i] + 1;");
  EXPECT_THAT(explain(file), HasSubstr("nothing is parallel"));
  EXPECT_THAT(explain(file, {"--ctx", "[n, k] -> { : k >= n }"}), HasSubstr("parallel i"));
  expect_refusal({"space", file, "--ctx", "[q] -> { : q > 0 }"}, "unknown size 'q'");
}

TEST_F(Nests, SizesGoInAndOutInTheSyntaxOfPpcg) {
  const Words sizes = {
      "--sizes",
      "{ kernel[0]->tile[48,20,7]; kernel[i]->block[16,24] : i != 4; kernel[0]->grid[2,3] }"};
  const Json emitted = box_.json(Words{"emit", "gemm", "-o", "out", "--dump-sizes"} + sizes);
  const std::string dumped = emitted["dumped_sizes"].string();
  EXPECT_EQ(
      dumped,
      "{ kernel[0] -> tile[48, 20, 7]; kernel[0] -> block[16, 20]; kernel[0] -> grid[2, 3] }");
  EXPECT_EQ(box_.json({"emit", "gemm", "-o", "out", "--sizes", dumped})["config"].compact(),
            emitted["config"].compact());
  box_.expect_correct(Stage::oclgrind, "gemm", 6,
                      {"--size", "m=101,n=67,k=9", "--sizes",
                       "{ kernel[0]->tile[21,10,7]; kernel[0]->block[4,3] }"});
  expect_refusal({"emit", "gemm", "-o", "out", "--sizes", "{ kernel[0]->block[64,64] }"},
                 "<= 1024");
  expect_refusal({"emit", "gemm", "-o", "out", "--sizes", "{ kernel[7]->tile[4] }"},
                 "kernel[0] to kernel[0]");
}

TEST_F(Nests, ASharedMemoryBudgetLeavesArraysOut) {
  const std::string text =
      explain("gemm", {"--max-shared-memory", "5000", "--config",
                       "k0_tile_x=128,k0_tile_y=64,k0_tile_s0=16,k0_stages=1,k0_shared_A=1"});
  EXPECT_THAT(text, HasSubstr("A: shared memory"));
  EXPECT_THAT(text, HasSubstr("B: global memory"));
}

TEST_F(Nests, RefusesPastItsLimits) {
  std::string loops;
  std::string statements;
  for (int i = 0; i < 13; ++i) loops += fmt::format("for (int i{0} = 0; i{0} < n; i{0}++)\n", i);
  for (int i = 0; i < 201; ++i) statements += fmt::format("a[{}] += 1;\n", i);
  expect_refusal({"space", region("int n, int *a", loops + "a[i0] += 1;")}, "nested over 12 deep");
  expect_refusal({"space", region("int *a", statements)}, "over 200 statements");
  expect_refusal(
      {"space",
       region("int *a", "a[0] = a[1]" + replace_all(std::string(400, '.'), ".", " + a[2]") + ";")},
      "over 250 deep");
}

}  // namespace
}  // namespace warptune::test
