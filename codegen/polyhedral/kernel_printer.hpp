#pragma once

#include "codegen/polyhedral/statement_printer.hpp"
#include "codegen/polyhedral/tuning.hpp"

namespace warptune::codegen::polyhedral {

struct PrintedKernel {
  KernelCode code;
  /// For each parameter but the last `host_depth`, which are the host's iterators.
  std::vector<Argument> arguments;
};

PrintedKernel print_kernel(const Nest& nest, const KernelPlan& kernel, const KernelConfig& config,
                           const Dialect& dialect, bool strict);

/// The declaration of a pointer to an array's buffer. Where its rows have a constant length it
/// points at rows.
KernelParameter array_parameter(const Nest& nest, const Array& array, bool writable,
                                const Dialect& dialect);

/// The element of such a pointer.
CText global_element(const Nest& nest, const Array& array, const std::vector<CText>& subscripts);

}  // namespace warptune::codegen::polyhedral
