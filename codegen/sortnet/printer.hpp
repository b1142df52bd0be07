#pragma once

#include "codegen/dialect.hpp"
#include "codegen/sortnet/operations.hpp"

namespace warptune::codegen::sortnet {

/// The key type and the comparison that every kernel uses.
std::string print_declarations(Scalar key, const Dialect& dialect);

KernelCode print_kernel(const SortKernel& kernel, const Dialect& dialect);

}  // namespace warptune::codegen::sortnet
