#pragma once

#include "codegen/polyhedral/statement_printer.hpp"
#include "codegen/polyhedral/tuning.hpp"

namespace warptune::codegen::polyhedral {

struct PrintedKernel {
  KernelCode code;
  /// For each parameter but the last ones: the host's iterators, or an overlapped loop's step.
  std::vector<Argument> arguments;
};

PrintedKernel print_kernel(const Nest& nest, const KernelPlan& kernel, const KernelConfig& config,
                           const Dialect& dialect, bool strict);

}  // namespace warptune::codegen::polyhedral
