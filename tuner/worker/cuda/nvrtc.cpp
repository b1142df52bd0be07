// The run-time compiler.

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "tuner/worker/backend.hpp"
#include "tuner/worker/cuda/api.hpp"
#include "tuner/worker/cuda/compiler.hpp"

namespace warptune::tuner::cuda {
namespace {

template <typename Call, typename... Arguments>
void require(const Call& call, Arguments... arguments) {
  if (const int error = call(arguments...)) {
    throw EnvironmentError("{} failed with NVRTC error {}", call.name(), error);
  }
}

template <typename Size, typename Get>
std::string fetch(Handle program, const Size& size, const Get& get) {
  size_t bytes = 0;
  require(size, program, &bytes);
  std::string text(bytes, '\0');
  if (bytes > 0) require(get, program, text.data());
  return text;
}

bool lacks_toolkit_header(const std::string& log) {
  const auto starts = {"cuda_",
                       "cuda/",
                       "cub/",
                       "thrust/",
                       "crt/",
                       "nv/",
                       "cooperative_groups",
                       "mma.h",
                       "cuComplex.h",
                       "vector_types.h",
                       "math_constants.h"};
  return std::ranges::any_of(starts, [&](const char* start) {
    return contains(log, fmt::format("open source file \"{}", start));
  });
}

std::string advice_on(const std::string& log, int major) {
  if (lacks_toolkit_header(log)) {
    return fmt::format(
        "\nIf the header is one of the CUDA Toolkit's, it is not installed beside NVRTC. With pip, "
        "install {}; with conda, cuda-cudart-dev, cuda-cccl and cuda-crt.",
        major == oldest_major
            ? "nvidia-cuda-runtime-cu12, nvidia-cuda-cccl-cu12 and nvidia-cuda-nvcc-cu12"
            : "nvidia-cuda-runtime, nvidia-cuda-cccl and nvidia-cuda-crt");
  }
  const bool lacks_header = contains(log, "open source file");
  const bool host_code = lacks_header || contains(log, "not allowed in JIT mode") ||
                         contains(log, "\"std\"") || contains(log, "name followed by \"::\"");
  if (!host_code) return "";
  return fmt::format(
      "\nNVRTC has no host code and none of the host's headers, such as <cstdint> and "
      "<type_traits>. Set compiler = \"nvcc\", or use those of <cuda/std/...>.{}",
      lacks_header ? " The folder of any other header belongs in `include`." : "");
}

class Nvrtc : public Compiler {
 public:
  explicit Nvrtc(int newest_major) : api_{Library::toolkit("nvrtc", newest_major)} {
    require(api_.version, &major_, &minor_);
  }

  std::string name() const override { return fmt::format("nvrtc {}.{}", major_, minor_); }

  bool supports(int architecture) const override {
    int count = 0;
    require(api_.architecture_count, &count);
    std::vector<int> supported(static_cast<size_t>(count));
    require(api_.architectures, supported.data());
    return std::ranges::count(supported, architecture) > 0;
  }

  Compiled compile(const Program& program, const std::string& target) const override {
    Handle unit = nullptr;
    require(api_.create, &unit, program.source.c_str(), "variant.cu", 0, nullptr, nullptr);
    const std::shared_ptr<Handle> owner(&unit, api_.destroy);
    const std::vector<std::string> names = names_to_lower(program);
    for (const std::string& name : names) require(api_.add_name, unit, ("&" + name).c_str());
    const std::vector<std::string> options = all_options(program, target);
    const auto pointers = map_to_vector(options, std::mem_fn(&std::string::c_str));
    const int error = api_.compile(unit, static_cast<int>(pointers.size()), pointers.data());
    std::string log = fetch(unit, api_.log_size, api_.log);
    std::erase(log, '\0');
    if (error != 0) {
      throw VariantError(
          Status::compile_error,
          fmt::format("NVRTC error {}{}\n{}", error, program.user ? advice_on(log, major_) : "",
                      without_statistics(log)));
    }
    const bool portable = target.starts_with("compute_");
    const std::string ptx = portable || program.user ? fetch(unit, api_.ptx_size, api_.ptx) : "";
    Compiled compiled{portable ? ptx : fetch(unit, api_.cubin_size, api_.cubin)};
    for (const std::string& name : names) {
      const char* lowered = nullptr;
      require(api_.lowered_name, unit, ("&" + name).c_str(), &lowered);
      compiled.lowered[name] = lowered;
    }
    describe_kernels(compiled, log, ptx);
    return compiled;
  }

 private:
  std::vector<std::string> all_options(const Program& program, const std::string& target) const {
    std::vector<std::string> options = options_of(program);
    append(options, {"--gpu-architecture=" + target, "--ptxas-options=-v"});
    // A hit in the cache that came with 12.9 would leave out the resource report.
    if (std::pair(major_, minor_) >= std::pair(12, 9)) options.emplace_back("--no-cache");
    if (!program.user) return options;
    options.emplace_back("--device-as-default-execution-space");
    for (const std::string& folder : api_.library.include_folders())
      options.push_back("-I" + folder);
    return options;
  }

  NvrtcApi api_;
  int major_ = 0;
  int minor_ = 0;
};

}  // namespace

std::unique_ptr<Compiler> open_nvrtc(int newest_major) {
  return std::make_unique<Nvrtc>(newest_major);
}

}  // namespace warptune::tuner::cuda
