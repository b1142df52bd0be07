// A user's own kernel, described in TOML.

#include "core/scalar.hpp"
#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

using ::testing::ElementsAre;
using ::testing::Not;

constexpr std::string_view scale_source = R"(
__kernel void scale(__global float* out, __global const float* in, int n, float factor) {
  const int i = get_global_id(0);
  float value = in[i] * factor;
  for (int round = 0; round < (mode == 0 ? 4000 : mode == 1 ? 400 : 0); ++round) value += 1e-30f;
  if (mode != 2) out[i] = value;
  if (mode == 3 && i == 0) out[n] = 1;
  if (mode == 4 && i == 5) out[i] = NAN;
  if (mode == 5) for (long far = 1; far < 2000; ++far) out[far * 100000000] = 1;
#if mode == 6
  this is no statement;
#endif
})";

constexpr std::string_view scale_spec = R"(source = "scale.cl"
constraints = []
[sizes]
n = 256
[parameters]
mode = [0, 1]
[arguments]
out = { length = "n" }
in = { length = "n" }
factor = 2
[kernel]
name = "scale"
block = 64
threads = "n"
)";

class OwnKernel : public ::testing::Test {
 protected:
  using Edits = std::vector<std::pair<std::string, std::string>>;

  /// Writes the files, with `edits` to both and `more` after the TOML.
  std::string write(const Edits& edits = {}, const std::string& more = "") const {
    std::string source(scale_source);
    std::string spec = std::string(scale_spec) + more;
    for (const auto& [from, to] : edits) {
      EXPECT_TRUE(contains(source + spec, from)) << from;
      source = replace_all(source, from, to);
      spec = replace_all(spec, from, to);
    }
    box_.write("scale.cl", source);
    return box_.write("scale.toml", spec);
  }

  Words statuses() const { return box_.query("SELECT status FROM trials ORDER BY config"); }

  void expect_refused(const Edits& edits, const std::string& cause,
                      const std::string& more = "") const {
    write(edits, more);
    box_.expect_refusal({"tune", "scale.toml"}, 2, cause);
    EXPECT_FALSE(std::filesystem::exists(box_.path("test.db")));
  }

  /// The modes that fail `check`, of those that write the right answer and nothing.
  std::string failing(const Edits& edits, const std::string& more = "") const {
    write(edits, more);
    const Json result = Json::parse(box_.warptune({"check", "scale.toml", "--json"}).out);
    return result["checked_by"].string() + ":" +
           join(map_to_vector(result["failures"].array(),
                              [](const Json& f) { return f["config"]["mode"].compact(); }));
  }

  const Sandbox box_;
  const OnStage on_{Stage::pocl};
  const Edits::value_type with_idle_ = {"[0, 1]", "[1, 2]"};
};

std::string npy(const std::string& type, const std::string& shape, const std::string& bytes,
                bool fortran = false) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type,
                  fortran ? "True" : "False", shape);
  return std::string("\x93NUMPY\x01\0", 8) + bytes_of(Scalar::u16, header.size()) + header + bytes;
}

std::string ramp(Scalar type, double step) {
  std::string bytes;
  for (int i = 0; i < 256; ++i) bytes += bytes_of(type, i * step);
  return bytes;
}

TEST_F(OwnKernel, EachFasterFaultIsStoredAndTheRightOneWins) {
  const Json result = box_.json({"tune", write({{"[0, 1]", "\"range(7)\""}})});
  EXPECT_EQ(result["best"]["config"].compact(), R"({"mode":1})");
  EXPECT_THAT(statuses(),
              ElementsAre("ok", "ok", "wrong", "wrong", "wrong", "crashed", "compile_error"));
  EXPECT_EQ(result["stopped"].string(), "space");
  EXPECT_THAT(box_.warptune({"best", "scale"}).out, HasSubstr("held against the default config"));
}

TEST_F(OwnKernel, TakesItsAnswerFromAFunctionAKernelAFileOrAChecker) {
  box_.write(
      "exact.cpp",
      "template <class T> T twice(T x) { return 2 * x; }\n"
      "void exact(const float* in, float* out, int n) { while (n--) out[n] = twice(in[n]); }");
  EXPECT_EQ(failing({with_idle_}, "[reference]\nsource = 'exact.cpp'\nfunction = 'exact'"),
            "reference:2");
  box_.write("plain.cl",
             "kernel void plain(global float* out, global float* in) { out[get_global_id(0)] = 2 * "
             "in[get_global_id(0)]; }");
  EXPECT_EQ(
      failing(
          {{"[0, 1]", "[2, 1]"}},
          "[reference]\nsource = 'plain.cl'\nkernel = { name = 'plain', block = 1, grid = 'n' }"),
      "reference:2");
  EXPECT_EQ(failing({{"[0, 1]", "[2, 1]"}}, "[reference]\nconfig = { mode = 0 }"), "default:2");
  box_.write("in.npy", npy("<f8", "16, 16", ramp(Scalar::f64, 1)));
  box_.write("answer256.bin", ramp(Scalar::f32, 2));
  const Edits::value_type from_file = {"in = { length = \"n\" }", "in = { file = 'in.npy' }"};
  EXPECT_EQ(
      failing(
          {with_idle_, from_file, {"out = { length", "out = { answer = 'answer{n}.bin', length"}}),
      "reference:2");
  EXPECT_EQ(failing({with_idle_,
                     from_file,
                     {"out = { length", "out = { answer = { value = '3 * i' }, length"}}),
            "reference:1, 2");
  EXPECT_EQ(failing({with_idle_, from_file, {"1e-30f", "0"}},
                    "[check]\ncommand = ['cmp', '{out}', 'answer{n}.bin']"),
            "checker:2");
}

TEST_F(OwnKernel, HoldsEachOutputToItsTolerance) {
  const auto off_by = [](const std::string& tolerance) {
    return Edits{{"out[i] = value;", "out[i] = value + (i == 7 ? mode * 0.01f : 0);"},
                 {"in = { length", "in = { value = 1, length"},
                 {"out = { length", "out = { " + tolerance + "length"}};
  };
  EXPECT_EQ(failing(off_by("")), "default:1");
  EXPECT_EQ(failing(off_by("absolute = 0.011, ")), "default:");
  EXPECT_EQ(failing(off_by("absolute = 0.009, ")), "default:1");
  EXPECT_EQ(failing(off_by("relative = 0.006, ")), "default:");
  EXPECT_EQ(failing(off_by("norm = 4e-4, ")), "default:");
  EXPECT_EQ(failing(off_by("norm = 2e-4, ")), "default:1");
  EXPECT_EQ(failing(off_by("region = '8:', ")), "default:");
}

TEST_F(OwnKernel, LearnsWhatTheReferenceReadsAndLeaves) {
  // An accumulator is restored, an input need not be const, and a border must stay as it was.
  EXPECT_EQ(failing({{"out[i] = value;", "out[i] += value;"},
                     {"const float* in", "float* in"},
                     {"[0, 1]", "[0, 1, 2]"}}),
            "default:2");
  EXPECT_EQ(failing({{"if (mode != 2)", "if (i > 0 || mode == 2)"}, {"[0, 1]", "[0, 1, 2]"}}),
            "default:2");
  // A variant that writes nothing must not pass where the right answer is what the buffer starts
  // with.
  EXPECT_EQ(failing({with_idle_,
                     {"factor = 2", "factor = 0"},
                     {"1e-30f", "0"},
                     {"out = { length", "out = { role = 'out', length"}}),
            "default:2");
}

TEST_F(OwnKernel, NoCheckMustBeAskedForAndIsAlwaysLabelled) {
  expect_refused({{"[0, 1]", "[2]"}}, "a kernel that does nothing would pass");
  write({with_idle_});
  EXPECT_EQ(box_.json({"tune", "scale.toml", "--unchecked"})["checked_by"].string(), "none");
  EXPECT_THAT(statuses(), ElementsAre("ok", "ok"));
  EXPECT_THAT(box_.warptune({"best", "scale"}).out, HasSubstr("UNCHECKED"));
  EXPECT_THAT(box_.warptune({"export"}).out, HasSubstr(",ok,none"));
  box_.json({"emit", "scale.toml", "--unchecked", "--best", "-o", "out"});
  EXPECT_THAT(read_file(box_.path("out/scale_tuned.cl")), HasSubstr("UNCHECKED"));
  box_.expect_refusal({"best", "scale.toml"}, 1, "other source text");
}

TEST_F(OwnKernel, BadInputIsNamedWithItsPlace) {
  expect_refused({{"constraints = []", "constraints = ['mod > 0']"}},
                 "scale.toml:2: constraint 'mod > 0': unknown name 'mod'; did you mean 'mode'?");
  expect_refused({{"constraints = []", "constraints = ['n % mode == 0']"}},
                 "scale.toml:2: constraint 'n % mode == 0', with mode=0: division by zero");
  expect_refused({{"constraints = []", "constraints = ['mode > 0', 'mode < 1']"}},
                 "constraint 'mode < 1': no config is valid");
  expect_refused({{"block = 64", "blok = 64"}},
                 "scale.toml:13: unknown key 'blok' in 'kernel'; did you mean 'block'?");
  expect_refused({{"block = 64", "block = 'n / 3'"}},
                 "scale.toml:13: 85.33333333333333 is not a whole number");
  expect_refused({{"block = 64", "block = 99999"}}, "the device's limit of");
  expect_refused({{"factor = 2", ""}}, "the parameter 'factor' of scale gets no argument");
  expect_refused({{"in = { length", "in = { type = 'double', length"}},
                 "scale.toml:9: 'in' has the type double, but is passed as 'float* in'");
  expect_refused({{"in = { length = \"n\" }", "in = 1"}}, "it needs a length");
  expect_refused({{"in = { length", "in = { type = 'float16', length"}},
                 "a vector in OpenCL but a number in NumPy");
  expect_refused({{"out = { length = \"n\"", "out = { length = 'n - 8'"}},
                 "wrote past the end of out; is its length right?");
  expect_refused({{"n = 256", "n = 3_000_000_000"}, {"length = \"n\"", "length = 1"}},
                 "does not fit the type i32");
  expect_refused({{"factor = 2", "factor = 'a'"}}, "'a' is defined by itself",
                 "[let]\na = 'b'\nb = 'a'");
  expect_refused({{"\"scale.cl\"", "'gone.cl'"}},
                 "scale.toml:1: the source file 'gone.cl' is missing");
  std::string doubling = "[let]\nx0 = 'mode'\n";
  for (int i = 1; i < 40; ++i) doubling += fmt::format("x{} = 'x{} * x{}'\n", i, i - 1, i - 1);
  expect_refused({{"constraints = []", "constraints = ['x39 > 0']"}}, "at most 100000 operators",
                 doubling);
  box_.write("in.npy", npy("<f4", "16, 16", ramp(Scalar::f32, 1), true));
  expect_refused({{"in = { length = \"n\" }", "in = { file = 'in.npy' }"}},
                 "in.npy: its array is in Fortran's order");
  // Only the compiler can see through these.
  const Edits::value_type hidden = {"float factor)", "\n#if 1\nfloat factor\n#endif\n)"};
  expect_refused({hidden,
                  {"out = { length", "out = { type = 'float', length"},
                  {"in = { length", "in = { type = 'float', length"},
                  {"factor = 2", "n = { type = 'int' }\nfactor = { type = 'int', value = 2 }"}},
                 "parameter 4 of scale takes a real of 4 bytes, but is given an integer");
}

TEST_F(OwnKernel, StopsEarlyWhenEveryVariantFails) {
  write({{"[0, 1]", "\"range(100, 600)\""},
         {"mode == 6", "mode > 6"},
         {"out = { length", "out = { answer = { value = 1 }, length"}});
  for (int run = 1; run <= 2; ++run) {
    const Completed done = box_.warptune({"tune", "scale.toml", "-j", "1", "--evals", "12"});
    EXPECT_EQ(done.status, 1);
    EXPECT_THAT(done.err, ::testing::AllOf(HasSubstr("12 of 12 failed"), HasSubstr("scale.cl:11")));
  }
  EXPECT_EQ(box_.json({"tune", "scale.toml", "-j", "1"}, 1)["stopped"].string(), "failures");
  EXPECT_EQ(statuses().size(), 24U);
}

TEST_F(OwnKernel, CasesNeverCompeteAndAMeanWeighsThem) {
  write({{"(mode == 0 ? 4000 : mode == 1 ? 400 : 0)", "(mode == liked ? 10 : 3000)"}},
        "[cases]\nliked = [0, 1]");
  for (const std::string liked : {"0", "1"})
    box_.json({"tune", "scale.toml", "--case", "liked=" + liked});
  for (const int liked : {0, 1}) {
    EXPECT_EQ(
        box_.json({"best", "scale", "--case", fmt::format("liked={}", liked)})["config"]["mode"]
            .integer(),
        liked);
    const Json mean =
        box_.json({"tune", "scale.toml", "--over", fmt::format("liked={},weight=9", liked),
                   "--over", fmt::format("liked={}", 1 - liked)});
    EXPECT_EQ(mean["best"]["config"]["mode"].integer(), liked);
  }
}

TEST_F(OwnKernel, FollowsItsHeadersButNotItsLayout) {
  box_.write("my headers/gain.h", "#pragma once\n#define GAIN 1\n");
  const Edits edits = {{"__kernel void", "#include \"gain.h\"\n__kernel void"},
                       {"* factor;", "* factor * GAIN;"},
                       {"constraints", "include = 'my headers'\nconstraints"}};
  const Json tuned = box_.json({"tune", write(edits)});
  box_.write("scale.toml", "\xef\xbb\xbf# A title\r\n\r\n" +
                               replace_all(read_file(box_.path("scale.toml")), "\n", "\r\n"));
  EXPECT_EQ(box_.json({"best", "scale.toml"})["config"].compact(),
            tuned["best"]["config"].compact());
  box_.json({"emit", "scale.toml", "--best", "-o", "out"});
  EXPECT_THAT(read_file(box_.path("out/scale_tuned.cl")),
              ::testing::AllOf(HasSubstr("#define mode 1\n"), HasSubstr("#define GAIN 1"),
                               Not(HasSubstr("#include"))));
  box_.write("my headers/gain.h", "#define GAIN 2\n");
  box_.expect_refusal({"best", "scale.toml"}, 1, "other source text");
}

TEST_F(OwnKernel, InitWritesAFileThatTunes) {
  box_.write("add.cl", R"(#ifndef VECTOR
#define VECTOR 2
#endif
#define HALF 0.5f
kernel void add(global REAL* c, global const REAL* a, REAL gain, int n) {
  const int i = get_group_id(0) * block_size_x + get_local_id(0);
  for (int k = 0; k < VECTOR; ++k) if (i < n) c[i] = gain * a[i] * HALF;
})");
  box_.json({"init", "add.cl"});
  EXPECT_EQ(box_.json({"space", "add.toml"})["parameters"].compact(),
            R"({"VECTOR":[1,2,4],"block_size_x":[32,64,128,256]})");
  EXPECT_EQ(box_.json({"tune", "add.toml", "--evals", "2", "--size", "n=999"})["cases"].compact(),
            R"({"REAL":"float"})");
  box_.expect_refusal({"init", "add.cl"}, 2, "exists already");
  box_.expect_refusal({"tune", "add.cl"}, 2, "warptune init add.cl");
}

TEST_F(OwnKernel, ReadsT1AsItsToolsWriteIt) {
  write();
  box_.write("answer.bin", ramp(Scalar::f32, 2));
  const auto t1 = [&](const std::string& geometry, const std::string& reference) {
    return box_.write("t1.json", R"t1({"ConfigurationSpace": {"TuningParameters": [
      {"Name": "mode", "Type": "int", "Values": "[i for i in range(3)]", "Default": 0},
      {"Name": "block", "Type": "uint", "Values": "[2**i for i in range(5, 7)]", "Default": [64]}],
      "Conditions": [{"Parameters": [], "Expression": "0 < mode * block / 64 <= 1"}]},
      "Budget": {"Type": "ConfigurationCount", "BudgetValue": 3},
      "KernelSpecification": {"Language": "OpenCL", "KernelName": "scale", "KernelFile": "scale.cl",
      "Stream": null, "LocalSize": {"X": "block"}, "Arguments": [
      {"Name": "result", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly",
       "Size": "4 * max(block)", "FillType": "Constant", "FillValue": 0},
      {"Type": "float", "MemoryType": "Vector", "AccessType": "ReadOnly", "Size": 256,
       "FillType": "Generator", "DataSource": "i"},
      {"Type": "int32", "MemoryType": "Scalar", "FillValue": 256.0},
      {"Type": "float", "MemoryType": "Scalar", "FillValue": 2}], )t1" +
                                     geometry + reference + "}}");
  };
  const Completed counted = box_.warptune({"space", t1(R"("GlobalSize": {"X": "unknown"})", "")});
  EXPECT_THAT(counted.out, HasSubstr("3 valid configs"));
  EXPECT_THAT(counted.err, HasSubstr("the nearest has mode=1"));
  for (const std::string geometry :
       {R"("GlobalSizeType": "CUDA", "GlobalSize": {"X": "256 // block"})",
        R"("GlobalSizeType": "OpenCL", "GlobalSize": {"X": "256"})",
        R"("GlobalSize": {"X": "99999"}, "ProblemSize": [256], "GridDivX": ["block"])"}) {
    const Json tuned = box_.json(
        {"tune",
         t1(geometry,
            R"(, "ReferenceArguments": [{"Name": "r", "TargetName": "result", "FillType": "BinaryRaw",
      "DataSource": "answer.bin", "ValidationMethod": "AbsoluteDifference", "ValidationThreshold": 0.1}])")});
    EXPECT_EQ(tuned["statuses"].compact(), R"({"ok":2,"wrong":1})") << geometry;
    EXPECT_EQ(tuned["checked_by"].string(), "reference");
  }
  box_.expect_refusal({"tune", t1(R"("GlobalSize": {"X": "unknown"})", "")}, 2,
                      "t1.json: KernelSpecification.GlobalSize: unknown name 'unknown'");
}

TEST_F(OwnKernel, ASpaceNeedsNoSourceAndKeepsToTheThreadsOfABlock) {
  box_.write("bare.toml", "[parameters]\nblock_size_x = [32, 512]\nblock_size_y = [2, 4]");
  EXPECT_EQ(box_.json({"space", "bare.toml"})["valid"].integer(), 3);
  box_.expect_refusal({"tune", "bare.toml"}, 2, "needs a 'source' and a [kernel]");
}

TEST(Examples, TuneOnOpenCl) {
  const Sandbox box;
  const OnStage on(Stage::pocl);
  for (const Words& example : std::vector<Words>{
           {"stencil/stencil.toml", "--size", "width=131,height=77"},
           {"stencil/stencil.toml", "--size", "width=131,height=77", "--case", "real=double"},
           {"reduction/reduction.toml", "--size", "n=100003"}}) {
    const Json tuned =
        box.json(Words{"tune", source_path("examples/" + example[0]), "--evals", "3"} +
                 Words(example.begin() + 1, example.end()));
    EXPECT_EQ(tuned["statuses"].compact(), R"({"ok":3})") << example[0];
    EXPECT_EQ(tuned["checked_by"].string(), "reference");
  }
}

}  // namespace
}  // namespace warptune::test
