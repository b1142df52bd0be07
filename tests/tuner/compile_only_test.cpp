// `check --compile-only`, with NVIDIA's real compilers and no GPU.

#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

class CompileOnly : public ::testing::Test {
 protected:
  CompileOnly() {
    box_.write("scale.cu", R"(
      __global__ void __launch_bounds__(BOUND) scale(float* out, const float* in, int n) {
        __shared__ float tile[TILE];
        float kept[KEPT];
        tile[threadIdx.x] = in[threadIdx.x];
        _Pragma("unroll") for (int i = 0; i < KEPT; ++i) kept[i] = ((volatile float*)in)[i];
        __syncthreads();
        _Pragma("unroll") for (int i = 0; i < KEPT; ++i) ((volatile float*)out)[i] = kept[i] * tile[n];
      }
      __global__ void plain(float* out, const float* in, int n) { out[n] = in[n]; }
      template <class T> __global__ void broken(T* out, const T* in, int n) { out[n].no_member; })");
    spec();
  }

  /// `top` comes before the tables, and `out` goes into that argument's table.
  void spec(const std::string& top = "", const std::string& out = "") const {
    box_.write("scale.toml", top + R"(
      source = "scale.cu"
      sizes.n = 1024
      parameters.threads = [256, 1024]
      parameters.depth = [1, 128]
      parameters.rows = [1, 70000]
      parameters.dynamic = [0, 99000]
      parameters.BOUND = [256, 1024]
      parameters.TILE = [1024, 20000]
      parameters.KEPT = [1, 120]
      arguments.in = { length = "n" }
      arguments.out = { length = "n" )" +
                                 out + R"( }
      kernel = { name = "scale", block = "[threads // depth, 1, depth]", grid = "[1, rows]", shared = "dynamic" })");
  }

  static Words command(const std::string& target, const Words& options) {
    return Words{"check", target, "--compile-only"} + options;
  }

  /// The default config, with `changes`.
  Json one(const std::string& changes, int status, const std::string& arch = "sm_86") const {
    return box_.json(
        command("scale.toml", {"--arch", arch, "--variants", "1", "--config", changes}), status);
  }

  static Json kernel_of(const Json& result) {
    return result["variants"].array()[0]["kernels"].array()[0];
  }

  void plant_program(const std::string& name, const std::string& script) const {
    box_.output({"chmod", "+x", box_.write(name, "#!/bin/sh\n" + script)});
  }

  const Sandbox box_;
  const Setting no_gpu_{"CUDA_VISIBLE_DEVICES", ""};
};

TEST_F(CompileOnly, TakesEveryKindOfTargetAndStoresNothing) {
  for (const std::string& target :
       {std::string("gemm"), std::string("segsort:f32,index"), source_path("examples/heat.c"),
        source_path("examples/layout/layout.toml")}) {
    const Json result = box_.json(command(target, {"--arch", "sm_80", "--variants", "2"}));
    EXPECT_EQ(result["passed"].integer(), 2) << target;
    EXPECT_EQ(result["failed"].integer(), 0);
    EXPECT_THAT(result["failures"].array(), IsEmpty());
    EXPECT_EQ(result["device"].string(), "sm_80");
    EXPECT_EQ(result["checked_by"].string(), "none");
    EXPECT_GT(kernel_of(result)["registers"].integer(), 0);
    EXPECT_GT(kernel_of(result)["occupancy"]["percent"].integer(), 0);
  }
  EXPECT_FALSE(std::filesystem::exists(box_.path("test.db")));
}

TEST_F(CompileOnly, TakesT1Files) {
  box_.write("t1.json", R"({"ConfigurationSpace": {"TuningParameters": [
      {"Name": "block_size_x", "Type": "int", "Values": "[32, 64]", "Default": 32}]},
    "KernelSpecification": {"Language": "CUDA", "KernelName": "fill", "KernelFile": "fill.cu",
      "GlobalSizeType": "CUDA", "GlobalSize": {"X": "1"}, "LocalSize": {"X": "block_size_x"},
      "Arguments": [{"Name": "out", "Type": "float", "MemoryType": "Vector", "Size": 64,
                     "AccessType": "WriteOnly", "FillType": "Constant", "FillValue": 0}]}})");
  box_.write("fill.cu", "__global__ void fill(float* out) { out[threadIdx.x] = 1; }");
  EXPECT_EQ(box_.json(command("t1.json", {}))["passed"].integer(), 2);
}

TEST_F(CompileOnly, AProblemMayBeLargerThanThisMachine) {
  for (const auto& [target, size] :
       {std::pair("transpose", "m=400000,n=400000"), {"scale.toml", "n=2000000000"}})
    EXPECT_EQ(box_.json(command(target, {"--size", size, "--variants", "1"}))["passed"].integer(),
              1);
}

TEST_F(CompileOnly, GivesWhatEachKernelUses) {
  const Json small = kernel_of(one("KEPT=1", 0));
  EXPECT_EQ(small["threads"].integer(), 256);
  EXPECT_EQ(small["spill_bytes"].integer(), 0);
  EXPECT_EQ(small["shared_bytes"].integer(), 4096);
  EXPECT_EQ(small["occupancy"].compact(), R"({"blocks":6,"percent":100,"limited_by":"warps"})");
  EXPECT_EQ(kernel_of(one("KEPT=120", 0))["occupancy"]["limited_by"].string(), "registers");
  EXPECT_GT(kernel_of(one("KEPT=120,BOUND=1024,threads=1024", 0))["spill_bytes"].integer(), 0);
  const Json roomy = kernel_of(one("dynamic=99000", 0, "sm_90"));
  EXPECT_EQ(roomy["shared_bytes"].integer(), 4096 + 99000);
  EXPECT_EQ(roomy["occupancy"].compact(),
            R"({"blocks":2,"percent":25,"limited_by":"shared_memory"})");
  EXPECT_THAT(box_.warptune(command("scale.toml", {"--variants", "1"})).out,
              ::testing::ContainsRegex(
                  "scale +256 +[0-9]+ +0 B +0 B +4096 B +100%\n.* on sm_90: 1 passed"));
}

TEST_F(CompileOnly, FailsWhatWouldNotCompileOrLaunch) {
  const auto failure = [&](const std::string& changes) {
    const Json first = one(changes, 1)["failures"].array()[0];
    return first["status"].string() + ": " + first["log"].string();
  };
  const auto refused = [](const char* cause) {
    return AllOf(HasSubstr("launch_error: scale cannot be launched"), HasSubstr(cause));
  };
  EXPECT_THAT(failure("TILE=20000"),
              AllOf(HasSubstr("compile_error"), HasSubstr("too much shared")));
  EXPECT_THAT(failure("TILE=20000"), ::testing::Not(HasSubstr("ptxas info")));
  EXPECT_THAT(failure("threads=1024"), refused("__launch_bounds__ allow 256"));
  EXPECT_THAT(failure("depth=128"), refused("128 threads in z"));
  EXPECT_THAT(failure("rows=70000"), refused("1 x 70000 x 1 blocks"));
  EXPECT_THAT(failure("dynamic=99000"), refused("4096 static and 99000 dynamic"));
  box_.write("scale.cu",
             replace_all(read_file(box_.path("scale.cu")), "__launch_bounds__(BOUND)", ""));
  EXPECT_THAT(failure("KEPT=120,threads=1024"), refused("registers each do not fit"));
}

TEST_F(CompileOnly, ShowsAnErrorOfEveryVariantInFullOnce) {
  box_.write("scale.cu", "#include <absent.h>\n" + read_file(box_.path("scale.cu")));
  const Completed done = box_.warptune(command("scale.toml", {"--variants", "2"}));
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.out, ::testing::ContainsRegex("belongs in `include`.*as above: [^\n]*absent.h"));
}

TEST_F(CompileOnly, FindsMistakesInTheRestOfTheFile) {
  box_.write("reference.c", "void expected(float* out, const float* in, int n) { out[0] = typo; }");
  box_.write("short.bin", "1234");
  for (const auto& [top, out, cause] : std::vector<std::array<std::string, 3>>{
           {"", ", relative = -1", "a tolerance cannot be negative"},
           {"", ", region = ['5:5']", "is empty"},
           {"", ", value = 'j'", "unknown name 'j'"},
           {"", ", answer = 'short.bin'", "has 1 elements, where 1024 are needed"},
           {"metrics.rate = 'm / time_ms'", "", "unknown name 'm'"},
           {"objective = 'speed'", "", "speed"},
           {"check.also_at.m = 3", "", "unknown size 'm'"},
           {"reference.config.tread = 1", "", "unknown parameter 'tread'"},
           {"reference = { source = 'reference.c', function = 'expected' }", "", "typo"},
           {"reference.kernel = { name = 'broken<float>', block = 1, grid = 1 }", "",
            "the reference kernel"}}) {
    spec(top, out);
    box_.expect_refusal(command("scale.toml", {"--variants", "1"}), 2, cause);
  }
  spec("reference.kernel = { name = 'plain', block = 1, grid = 1 }");
  EXPECT_EQ(one("KEPT=1", 0)["passed"].integer(), 1);
}

TEST_F(CompileOnly, TheArchitectureComesFromTheOptionOrElseTheFile) {
  spec("architecture = 'compute_75'\nconstraints = ['device.multiprocessors > 1']");
  const Completed done = box_.warptune(command("scale.toml", {"--variants", "1"}));
  EXPECT_THAT(done.out, AllOf(HasSubstr("100%"), HasSubstr(" on sm_75: 1 passed")));
  EXPECT_THAT(done.err, HasSubstr("device.multiprocessors is taken as 132"));
  EXPECT_EQ(one("KEPT=1", 0, "sm_90a")["target"].string(), "sm_90a");
  spec("compiler = 'nvcc'");
  EXPECT_THAT(one("threads=1024", 1, "8.9").compact(),
              AllOf(HasSubstr(R"("compiler":"nvcc )"), HasSubstr("sm_89"), HasSubstr("allow 256")));
}

TEST_F(CompileOnly, AnUnknownArchitectureGetsTheKnownOnes) {
  for (const char* name : {"sm_99", "sm_80a", "sm_130", "hopper", ""})
    box_.expect_refusal(command("gemm", {"--arch", name}), 2, "sm_89, sm_90, sm_90a");
  box_.expect_refusal({"tune", "gemm", "--arch", "sm_99"}, 2, "--arch: unknown architecture");
}

TEST_F(CompileOnly, AToolkitThatWillNotDoNamesThePackage) {
  const Setting home("CUDA_HOME", box_.path("toolkit"));
  const Words with_nvcc = command("gemm", {"--arch", "sm_120", "--compiler", "nvcc"});
  plant_program("toolkit/bin/nvcc", "echo 'Cuda compilation tools, release 11.8, V11.8.89'");
  box_.expect_refusal(with_nvcc, 3, "of CUDA 11.8.89, and 12 or later is needed; install");
  plant_program("toolkit/bin/nvcc", "echo 'release 12.0, V12.0.76'; echo sm_90");
  box_.expect_refusal(with_nvcc, 3, "nvcc 12.0.76 is too old for sm_120; install");
  box_.expect_refusal(with_nvcc, 3, "nvidia-cuda-nvcc");
  box_.expect_refusal(command("gemm", {"--arch", "sm_70", "--compiler", "nvcc"}), 3,
                      "cuda-toolkit-12");
}

TEST_F(CompileOnly, IsSuggestedWhereThereIsNoGpu) {
  box_.expect_refusal({"check", "scale.toml"}, 3, "--compile-only");
  EXPECT_THAT(box_.warptune(command("scale.toml", {"--device", "cuda", "--variants", "1"})).err,
              HasSubstr("this is for sm_90"));
  box_.expect_refusal(command("scale.toml", {"--device", "cuda:1"}), 3, "--device cuda:1");
}

TEST_F(CompileOnly, BuildsAHostProgramButNeverRunsIt) {
  plant_program("build.sh", "echo $2 >> built; [ $1 != 2 ] || { echo no such tile >&2; exit 1; }");
  const std::string start = "parameters.tile = [1, 2]\nhost.run = ['touch', 'ran']\n";
  box_.write(
      "host.toml",
      start + "host.build = ['./build.sh', '{tile}', 'sm_{device.architecture}', '{folder}']");
  const Json result = box_.json(command("host.toml", {"--arch", "sm_80"}), 1);
  EXPECT_EQ(result["passed"].integer(), 1);
  EXPECT_THAT(result["failures"].array()[0]["log"].string(), HasSubstr("no such tile"));
  EXPECT_THAT(split(read_file(box_.path("built")), '\n'), ElementsAre("sm_80", "sm_80"));
  EXPECT_FALSE(std::filesystem::exists(box_.path("ran")));
  box_.write("host.toml", start);
  box_.expect_refusal(command("host.toml", {}), 2, "nothing to compile");
}

TEST_F(CompileOnly, OtherBackEndsCompileThroughADeviceThatIsPresent) {
  const OnStage pocl(Stage::pocl);
  const OnStage lavapipe(Stage::lavapipe);
  const std::string stencil = source_path("examples/stencil/stencil.toml");
  EXPECT_EQ(box_.json(command(stencil, {"--variants", "2"}))["passed"].integer(), 2);
  EXPECT_EQ(
      box_.json(command("matvec", {"--device", "vulkan", "--variants", "2"}))["passed"].integer(),
      2);
  box_.expect_refusal(command(stencil, {"--arch", "sm_80"}), 2, "only for CUDA");
  box_.expect_refusal(command(stencil, {"--device", "cuda"}), 2, "the kernel is for opencl");
}

}  // namespace
}  // namespace warptune::test
