// Finding the CUDA Toolkit's libraries and headers as pip, conda and Debian lay them out.

#include <dlfcn.h>

#include "tests/tuner/planted_libraries.hpp"
#include "tuner/worker/backend.hpp"
#include "tuner/worker/cuda/compiler.hpp"
#include "tuner/worker/cuda/profiler.hpp"

namespace warptune::test {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ThrowsMessage;
using tuner::cuda::Library;
using tuner::cuda::newest_toolkit_major;

/// The file of the real Toolkit's library that has `symbol`.
fs::path real_library(const std::string& stem, const char* symbol) {
  Dl_info found = {};
  dladdr(Library::toolkit(stem, newest_toolkit_major).symbol(symbol), &found);
  return fs::canonical(found.dli_fname);
}

class Toolkit : public ::testing::Test {
 protected:
  const Sandbox box_;
  const Setting home_{"CUDA_HOME", box_.path("")};
};

TEST(ToolkitLayout, CuptiGetsTheMetricsLibraryThatLiesBesideIt) {
  for (const std::string folder : {"lib/python3.12/site-packages/nvidia/cu13/lib",
                                   "targets/x86_64-linux/lib", "extras/CUPTI/lib64"}) {
    expect_in_new_process([&] {
      const Sandbox box;
      plant_library(box, folder + "/libnvperf_host.so", "int planted;");
      // The real CUPTI asks for it in this way.
      plant_library(box, folder + "/libcupti.so.13", R"(#include <dlfcn.h>
        int finds_it(void) { return dlsym(dlopen("libnvperf_host.so", RTLD_NOW), "planted") != 0; })");
      const Setting home("CUDA_HOME", box.path(""));
      return tuner::cuda::Function<int()>(Library::toolkit("cupti", 13), "finds_it")() == 1;
    });
  }
}

TEST(ToolkitLayout, NvrtcFindsItsHeadersUnderDebians) {
  const fs::path real = real_library("nvrtc", "nvrtcVersion");
  const Sandbox box;
  const fs::path folder = box.path("usr/lib/x86_64-linux-gnu");
  fs::create_directories(folder);
  // A link would be followed back to the real Toolkit's headers.
  const std::string name = real.filename();
  fs::copy_file(real, folder / name.substr(0, name.find('.', name.find(".so.") + 4)));
  for (const fs::path& file : fs::directory_iterator(real.parent_path())) {
    if (file.filename().string().starts_with("libnvrtc-builtins.so"))
      fs::create_symlink(file, folder / file.filename());
  }
  box.write("usr/include/debians.h", "#define ANSWER 42\n");
  const Setting home("CUDA_HOME", box.path("usr"));
  const auto compile = [](const std::string& header) {
    return tuner::cuda::open_nvrtc(newest_toolkit_major)
        ->compile(
            {.source = "#include <" + header + ">\n__global__ void k(int* x) { *x = ANSWER; }",
             .kernels = {{"k"}},
             .user = UserCode{}},
            "sm_80");
  };
  EXPECT_EQ(compile("debians.h").resources.size(), 1U);
  EXPECT_THAT([&] { compile("cuda_fp16.h"); },
              ThrowsMessage<tuner::VariantError>(HasSubstr("nvidia-cuda-runtime")));
}

TEST_F(Toolkit, ACuptiWithoutTheRangeProfilerIsCalledTooOld) {
  plant_library(box_, "lib/libcupti.so.12", "int unrelated;");
  EXPECT_THAT(
      [] { tuner::cuda::collect_counters(Library::toolkit("cupti", 12), nullptr, 0, {}, {}, {}); },
      ThrowsMessage<EnvironmentError>(AllOf(HasSubstr("lib/libcupti.so.12 is too old for counters"),
                                            HasSubstr("12.6"),
                                            HasSubstr("nvidia-cuda-cupti-cu12"))));
}

TEST_F(Toolkit, SaysWhyALibraryCannotBeUsedAndWhatToInstall) {
  // No real Toolkit has this part, so only the planted files are found.
  const auto expect_cause = [](int driver, const std::string& cause, const std::string& package) {
    EXPECT_THAT([&] { Library::toolkit("part", driver); },
                ThrowsMessage<EnvironmentError>(AllOf(HasSubstr(cause), HasSubstr(package))));
  };
  expect_cause(13, "libpart.so is missing", "nvidia-cuda-part==13.*");
  expect_cause(11, "driver is too old", "12 or later");
  plant_library(box_, "lib/libpart.so.11.2", "int unrelated;");
  expect_cause(13, "libpart.so.11.2 is too old", "cuda-toolkit-13");
  box_.write("lib64/libpart.so.13", "damaged");
  expect_cause(12, "libpart.so.13 is too new", "nvidia-cuda-part-cu12");
  expect_cause(13, "libpart.so.13: ", "cuda-part=13");
}

}  // namespace
}  // namespace warptune::test
