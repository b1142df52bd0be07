// What a real driver does and the interpreter does not: it fails, has several GPUs, and loads
// tools.
//
// CUDA_DOUBLE_FAULT may name any call of the driver, with the kernel's name as the subject of a
// launch. `gpus:N` gives N devices, and `old_gpu:1` gives one that CUDA 13 cannot compile for.

#include <atomic>

#include <dlfcn.h>

#include "core/files.hpp"
#include "tests/support/doubles/doubles.hpp"
#include "tests/support/sass/hooks.hpp"

namespace doubles {
namespace {

constexpr int old_architecture = 50;

std::atomic<double> threads = 1;

void load_injected_tool() {
  const std::string tool = environment_variable("CUDA_INJECTION64_PATH");
  if (void* library = tool.empty() ? nullptr : dlopen(tool.c_str(), RTLD_NOW))
    reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
}

bool attach() {
  sass::Hooks& hooks = sass::hooks();
  hooks.initialise = load_injected_tool;
  hooks.refusal = [](std::string_view call, std::string_view kernel) {
    return static_cast<sass::Error>(fault(call, kernel));
  };
  hooks.observers.emplace_back([](const sass::Launch& launch, double, double) {
    threads = static_cast<double>(sass::volume(launch.block));
  });
  hooks.devices = std::max(1, fault("gpus"));
  if (fault("old_gpu") != 0) hooks.architecture = old_architecture;
  return true;
}

[[maybe_unused]] const bool attached = attach();

}  // namespace

double latest_threads() { return threads; }

}  // namespace doubles
