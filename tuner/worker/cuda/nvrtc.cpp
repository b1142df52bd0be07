#include "tuner/worker/cuda/nvrtc.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "tuner/worker/backend.hpp"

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

/// The number that stands before `unit` in `line`, or zero.
int64_t number_before(std::string_view line, std::string_view unit) {
  const size_t end = line.find(unit);
  if (end == std::string_view::npos || end == 0) return 0;
  const size_t begin = line.find_last_not_of("0123456789", end - 1) + 1;
  return begin == end ? 0 : std::stoll(std::string(line.substr(begin, end - begin)));
}

}  // namespace

std::vector<Resources> parse_resources(const std::string& log) {
  std::vector<Resources> all;
  bool of_kernel = false;  // Properties are listed for the functions that a kernel calls, too.
  for (const std::string& line : split(log, '\n')) {
    const auto has = [&](std::string_view text) { return line.find(text) != std::string::npos; };
    if (has("Compiling entry function '")) all.push_back({split(line, '\'').at(1), 0, 0, 0, 0});
    if (all.empty()) continue;
    Resources& kernel = all.back();
    if (has("Function properties for ")) of_kernel = line.ends_with(" " + kernel.kernel);
    if (of_kernel && has(" bytes stack frame")) {
      kernel.local_bytes = number_before(line, " bytes stack frame");
      kernel.spill_bytes = number_before(line, " bytes spill stores");
    }
    if (has(": Used ")) {
      kernel.registers = number_before(line, " registers");
      kernel.shared_bytes = number_before(line, " bytes smem");
    }
  }
  return all;
}

Nvrtc::Nvrtc(int newest_major) : api_{Library::toolkit("nvrtc", newest_major)} {
  require(api_.version, &major_, &minor_);
}

std::string Nvrtc::name() const { return fmt::format("nvrtc {}.{}", major_, minor_); }

bool Nvrtc::supports(int architecture) const {
  int count = 0;
  require(api_.architecture_count, &count);
  std::vector<int> supported(static_cast<size_t>(count));
  require(api_.architectures, supported.data());
  return std::ranges::count(supported, architecture) > 0;
}

Compiled Nvrtc::compile(const std::string& source, const std::string& target) const {
  Handle program = nullptr;
  require(api_.create, &program, source.c_str(), "variant.cu", 0, nullptr, nullptr);
  const std::shared_ptr<Handle> owner(&program, api_.destroy);

  const std::string architecture = "--gpu-architecture=" + target;
  std::vector<const char*> options = {architecture.c_str(), "--std=c++17", "--ptxas-options=-v"};
  // A hit in the cache that came with 12.9 would leave out the resource report.
  if (std::pair(major_, minor_) >= std::pair(12, 9)) options.push_back("--no-cache");
  const int error = api_.compile(program, static_cast<int>(options.size()), options.data());
  std::string log = fetch(program, api_.log_size, api_.log);
  std::erase(log, '\0');
  if (error != 0) {
    throw VariantError(Status::compile_error, fmt::format("NVRTC error {}\n{}", error, log));
  }
  return {fetch(program, api_.cubin_size, api_.cubin), parse_resources(log)};
}

}  // namespace warptune::tuner::cuda
