// libwarptune-inject.so: the driver loads it into a program that it is named to in
// CUDA_INJECTION64_PATH, where it adds up the time of each kernel.

#include "tuner/worker/cuda/injection.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <fstream>
#include <map>

#include "core/files.hpp"
#include "tuner/worker/cuda/activity.hpp"

namespace warptune::tuner::cuda {
namespace {

/// Never destroyed, since CUPTI may call back while the process ends.
ActivityLog* activity_log = nullptr;

void report(const std::string& lines) {
  std::ofstream(environment_variable(injection::trace_variable), std::ios::app) << lines;
}

std::string demangled(const std::string& name) {
  const std::unique_ptr<char, void (*)(void*)> text(
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)
                             : nullptr,
      std::free);
  return text ? text.get() : name;
}

void finish() noexcept {
  try {
    const auto [kernels, complete] = activity_log->collect(true);
    std::map<std::string, uint64_t> totals;
    std::string lines = complete ? "" : "!CUPTI lost records\n";
    for (const KernelRun& kernel : kernels) {
      if (kernel.end <= kernel.start)
        lines = "!a kernel has no time; the program must wait for its kernels before it ends\n";
      totals[kernel.name] += kernel.end - kernel.start;
    }
    for (const auto& [name, ns] : totals) lines += fmt::format("{} {}\n", ns, demangled(name));
    report(lines);
  } catch (const std::exception& error) {
    report(fmt::format("!{}\n", error.what()));
  }
}

}  // namespace
}  // namespace warptune::tuner::cuda

// NOLINTNEXTLINE(readability-identifier-naming): the driver calls it.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  using namespace warptune::tuner::cuda;
  try {
    if (activity_log != nullptr) return 1;
    activity_log =
        new ActivityLog(std::stoi(warptune::environment_variable(injection::driver_variable)),
                        activity::concurrent_kernel, true);
    activity_log->turn(true);
    std::atexit(finish);
  } catch (const std::exception& error) {
    report(fmt::format("!{}\n", error.what()));
  }
  return 1;
}
