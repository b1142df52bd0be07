// What only CUDA has: templates, symbols, its compilers, energy, and programs that launch for
// themselves.

#include "kernels/workload.hpp"
#include "tests/support/harness.hpp"
#include "tuner/run/signatures.hpp"
#include "tuner/worker/backend.hpp"
#include "tuner/worker/cuda/compiler.hpp"

namespace warptune::test {
namespace {

using ::testing::ElementsAre;

class OwnCuda : public ::testing::Test {
 protected:
  const Sandbox box_;
  const OnStage on_{Stage::sass};
};

Program default_program(const std::string& path) {
  const auto workload = kernels::open_workload(path, {}, [](const std::string&) {});
  const Problem problem = workload->resolve({}, kernels::Need::sizes);
  return workload->generate(problem, Space(workload->space(problem, {})).default_config(),
                            Language::cuda);
}

TEST_F(OwnCuda, TheTemplatedExampleTunes) {
  const Json tuned = box_.json({"tune", source_path("examples/layout/layout.toml"), "--size",
                                "m=70,n=9", "--case", "T=double", "--evals", "4"});
  EXPECT_EQ(tuned["statuses"].compact(), R"({"ok":4})");
  // The packing is not timed.
  EXPECT_THAT(box_.query("SELECT DISTINCT key FROM measurements, json_each(kernel_ms)"),
              ElementsAre("rows::packed_sums"));
}

TEST_F(OwnCuda, EveryKindOfArgumentArrives) {
  box_.write("all.cu",
             R"(struct Pair { char tag; double weight; short sides[3]; const float* data; };
struct Complex { float re, im; };
__constant__ Pair fixed;
__global__ void every(double* out, Pair pair, const unsigned short* h, const unsigned short* b, const unsigned char* f,
                    Complex z, const char* blob, long long big, int* counter) {
  extern __shared__ char room[];
  const double seen[] = {(double)pair.tag, pair.weight, (double)pair.sides[2], pair.data[3], (double)h[1], (double)b[0],
                         (double)f[0], z.im, (double)blob[2], (double)(big & 7), fixed.weight, (double)(*counter)++};
  for (int i = 0; i < 12; ++i) out[i] = seen[i];
})");
  box_.write("blob", "abcd");
  box_.write("all.toml", R"(source = "all.cu"
[structs.Pair]
tag = "char"
weight = "double"
sides = "short[3]"
data = "pointer"
[arguments]
out = { length = 12, answer = { value = "[5, 0.25, 9, 1.5, 0x3c00, 0x4000, 0x38, -4, 99, 1, 2.5, 3][i]" } }
data = { type = "float", length = 4, value = "i / 2", role = "in" }
pair = { value = { tag = 5, weight = 0.25, sides = [7, 8, 9], data = "data" } }
halves = { type = "half", length = 2, value = "i" }
brains = { type = "bfloat16", length = 1, value = 2 }
bytes = { type = "fp8_e4m3", length = 1, value = 1 }
z = { type = "complex<float>", value = [3, -4] }
blob = { type = "bytes", file = "blob" }
fixed = { type = "Pair", memory = "constant", value = [0, 2.5, 0, 0] }
counter = { length = 1, role = "scratch", value = 3 }
[kernel]
name = "every"
arguments = ["out", "pair", "halves", "brains", "bytes", "z", "blob", "2**62 + 1", "counter"]
block = 1
grid = 1
shared = 60000
)");
  EXPECT_EQ(box_.json({"tune", "all.toml"})["statuses"].compact(), R"({"ok":1})");
}

class Spin : public OwnCuda {
 protected:
  Spin() {
    box_.write("spin.cu",
               R"(// The sum stays below 9, but the compiler cannot know that.
__device__ float spin(int turns, float result) {
  float sum = threadIdx.x;
#pragma unroll 1
  for (int i = 0; i < 20 * turns; ++i) sum = sum * 0.5f + 1;
  return sum < 9 ? result : sum;
}
__global__ void first(float* out) { out[0] = spin(a, 1); }
__global__ void second(float* out) { if (threadIdx.x == 0) out[1] = spin(b, 2); })");
  }

  std::string write(const std::string& parameters, const std::string& second_block) const {
    return box_.write("spin.toml", fmt::format(R"(source = "spin.cu"
parameters = {{ {} }}
arguments.out = {{ length = 2 }}
kernel = [{{ name = "first", block = 1, grid = 1, parameters = ["a"] }}, {{ name = "second", block = "{}", grid = 1, parameters = ["b"] }}]
)",
                                               parameters, second_block));
  }
};

TEST_F(Spin, KernelsAreSearchedAtTheSameTime) {
  const Json tuned = box_.json(
      {"tune", write("a = [27, 9, 1, 81], b = [9, 81, 27, 1]", "1"), "--evals", "5", "-j", "1"});
  EXPECT_EQ(tuned["best"]["config"].compact(), R"({"a":1,"b":1})");
  EXPECT_LE(tuned["evaluations"].integer(), 5);
}

TEST_F(Spin, OneBinaryIsTimedOnceAndCompiledOnce) {
  const Words command = {"tune", write("a = [1], b = [1], unused = [1, 2, 3]", "1"), "-j", "1"};
  const Completed first = box_.warptune(command + Words{"--json"});
  EXPECT_THAT(first.err, HasSubstr("neither the source nor this file uses the parameter 'unused'"));
  EXPECT_EQ(Json::parse(first.out)["same_binary"].integer(), 2);
  EXPECT_THAT(box_.query("SELECT count(*), count(DISTINCT time_ms) FROM trials"),
              ElementsAre("3|1"));
  const CrashingNvrtc broken("__global__");
  EXPECT_EQ(box_.warptune(command + Words{"--db", "cached.db"}).status, 0);
  for (const std::filesystem::path& entry :
       std::filesystem::directory_iterator(box_.path("cache/warptune/binaries")))
    write_file(entry, read_file(entry).substr(0, 999));
  box_.expect_refusal(command + Words{"--db", "damaged.db"}, 2, "SIGABRT in the compile step");
}

TEST_F(Spin, EnergyHasItsOwnWinner) {
  // The doubles draw a watt for each thread, so the faster config takes far more energy.
  const std::string file = write("a = [1], b = [30, 200]", "1 if b == 200 else 64");
  const Json tuned =
      box_.json({"tune", file, "--objective", "pareto", "--metric", "runs/J=1 / energy_j"});
  EXPECT_EQ(tuned["timer"].string(), "cupti+energy");
  EXPECT_EQ(tuned["best"]["front"].array().size(), 2U);
  EXPECT_EQ(box_.json({"best", "spin"})["config"]["b"].integer(), 30);
  const Json thrifty = box_.json({"best", "spin", "--objective", "energy"});
  EXPECT_EQ(thrifty["config"]["b"].integer(), 200);
  EXPECT_NEAR(thrifty["energy_j"].real() / thrifty["time_ms"].real() * 1000, 1, 0.1);
  EXPECT_EQ(box_.json({"best", "spin", "--objective", "runs/J"})["config"]["b"].integer(), 200);
  const Setting unsupported("CUDA_DOUBLE_FAULT", "nvmlDeviceGetTotalEnergyConsumption:3");
  box_.expect_refusal({"tune", file, "--objective", "energy"}, 3, "does not support");
}

TEST_F(Spin, TheTargetIsPartOfTheKey) {
  const std::string file = write("a = [1], b = [1]", "1");
  box_.json({"tune", file, "--arch", "sm_90a"});
  box_.json({"tune", file, "--arch", "sm_80", "--code", "ptx"});
  EXPECT_THAT(box_.query("SELECT target FROM studies ORDER BY id"),
              ElementsAre("sm_90a", "compute_80"));
  box_.expect_refusal({"tune", file, "--arch", "sm_80"}, 2,
                      "a cubin for sm_80 cannot run on this GPU");
}

TEST_F(OwnCuda, AProgramIsTimedThroughInjection) {
  box_.write("app.c", R"(#include <stdlib.h>
int cuInit(unsigned); void cuda_double_pretend(const char*, unsigned long);
int main(int argc, char** argv) {
  cuInit(0);
  cuda_double_pretend("_Z4fillPi", 9000000);
  for (int i = 0; i < 2; ++i) cuda_double_pretend("_Z4workPi", atoi(argv[1]) * 1000);
  return atoi(argv[1]) == 1;
})");
  box_.write("app.toml", R"(parameters.us = [30, 20, 1]
[host]
build = ["cc", "app.c", ")" STAND_IN_FOLDER R"(/lib/libcuda.so.1", "-o", "{folder}/app"]
run = ["{folder}/app", "{us}"]
time = "cupti"
only = 'work(int*)'
)");
  const Json tuned = box_.json({"tune", "app.toml"});
  EXPECT_DOUBLE_EQ(tuned["best"]["time_ms"].real(), 0.04);
  EXPECT_EQ(tuned["statuses"].compact(), R"({"ok":2,"wrong":1})");
  EXPECT_EQ(tuned["timer"].string(), "cupti-injection");
}

TEST(HostProgram, ReportsItsOwnTimeAndGetsItsValuesAsWords) {
  const Sandbox box;
  box.write("app.sh", R"(case $1 in
  crash) kill -SEGV $$ ;; hang) sleep 100 ;; mute) exit ;; 'a b; $(touch pwned)') seconds=0.002 ;; *) seconds=0.005 ;;
esac
echo '{"benchmarks": [{"name": "b", "states": [{"name": "s", "summaries": [{"tag": "nv/cold/time/gpu/mean",
  "data": [{"name": "value", "value": "'$seconds'"}]}]}]}]}' > "$2")");
  box.write("app.toml",
            R"toml(parameters.word = ["plain", "a b; $(touch pwned)", "crash", "hang", "mute"]
host.run = ["sh", "app.sh", "{word}", "{report}"])toml");
  EXPECT_DOUBLE_EQ(box.json({"tune", "app.toml", "--timeout", "0.5s"})["best"]["time_ms"].real(),
                   2);
  EXPECT_THAT(box.query("SELECT status FROM trials ORDER BY config"),
              ElementsAre("ok", "crashed", "timeout", "launch_error", "ok"));
  EXPECT_FALSE(std::filesystem::exists(box.path("pwned")));
  box.write("app.sh", "exit 1");
  box.expect_refusal({"best", "app.toml"}, 1, "other source text");
}

TEST(HostProgram, TheExampleTunes) {
  const Sandbox box;
  const Json tuned = box.json(
      {"tune", source_path("examples/host/transpose.toml"), "--size", "side=64", "--evals", "2"});
  EXPECT_EQ(tuned["statuses"].compact(), R"({"ok":2})");
  EXPECT_EQ(tuned["checked_by"].string(), "exit_status");
}

TEST(RealCompilers, FindTemplatesSymbolsAndSignatures) {
  const Sandbox box;
  const std::string example = source_path("examples/layout/layout.toml");
  Program program = default_program(example);
  const std::string kernel = "rows::packed_sums<float, 1, 0>";
  for (const auto& compiler : {tuner::cuda::open_nvrtc(14), tuner::cuda::open_nvcc()}) {
    const tuner::Compiled compiled = compiler->compile(program, "sm_90");
    EXPECT_TRUE(
        compiled.binary.starts_with("\x7f"
                                    "ELF"));
    EXPECT_EQ(compiled.lowered.at(kernel), "_ZN4rows11packed_sumsIfLi1ELb0EEEvPT_PKS1_ii");
    EXPECT_EQ(compiled.lowered.at("rows::coefficients"), "_ZN4rows12coefficientsE");
    EXPECT_GT(compiled.resources.at(1).registers, 0);
    EXPECT_EQ(tuner::find_misfit(program, compiled), "");
    Program misfit = program;
    std::get<Launch>(misfit.plan[0].action).arguments[2].type = Scalar::f32;
    EXPECT_THAT(tuner::find_misfit(misfit, compiled),
                HasSubstr("parameter 3 of " + kernel + " takes an integer"));
    EXPECT_THAT(compiler->compile(program, "compute_80").binary, HasSubstr(".target sm_80"));
  }
  box.json({"emit", example, "-o", "out"});
  box.output({"nvcc", "-arch=sm_90", "-c", "out/layout_tuned.cu"});
  box.output({"nvcc", "-arch=sm_90", "-DTHREADS=128", "-DITEMS=4",
              "-DALGORITHM=BLOCK_REDUCE_RAKING", "-ptx",
              source_path("examples/cub/block_sums.cu")});
}

TEST(RealCompilers, NvrtcHasTheToolkitsHeadersAndNvccTheHosts) {
  Program program = default_program(source_path("examples/layout/layout.toml"));
  const std::string source = program.source;
  program.source = "#include <cuda_fp16.h>\n#include <cuda/std/cstdint>\n" + source;
  EXPECT_NO_THROW(tuner::cuda::open_nvrtc(14)->compile(program, "sm_90"));
  program.source = "#include <cstdint>\n#include <type_traits>\n" + source;
  EXPECT_THAT([&] { tuner::cuda::open_nvrtc(14)->compile(program, "sm_90"); },
              ::testing::ThrowsMessage<tuner::VariantError>(HasSubstr("Set compiler = \"nvcc\"")));
  EXPECT_NO_THROW(tuner::cuda::open_nvcc()->compile(program, "sm_90"));
}

}  // namespace
}  // namespace warptune::test
