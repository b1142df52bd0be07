#pragma once

// `check --compile-only`: all that can be learnt of variants without running one.

#include "tuner/run/setup.hpp"

namespace warptune::tuner {

/// On CUDA this is the architecture that is asked for, else the GPU that is present, else a usual
/// architecture. The other back ends compile only through a device that is present.
DeviceInfo choose_compile_target(const DeviceRequest& request,
                                 const kernels::Preferences& preferences,
                                 const kernels::Notify& notify);

struct CompiledVariant {
  Trial trial;
  std::vector<Kernel> kernels;
};

struct CompileResult {
  Problem problem;
  /// The default config comes first.
  std::vector<CompiledVariant> variants;
};

/// Validates the workload, and compiles the configs that `check` would run. No input or reference
/// is computed, so a problem may be larger than this machine.
CompileResult compile_only(kernels::Workload& workload, const Problem& asked,
                           const DeviceInfo& device, size_t variants, const RunOptions& options);

}  // namespace warptune::tuner
