#pragma once

#include "codegen/dialect.hpp"
#include "codegen/sortnet/operations.hpp"
#include "codegen/sortnet/shape.hpp"

namespace warptune::codegen::sortnet {

/// The types and the functions on items that every kernel uses.
std::string print_declarations(const Shape& shape, const Dialect& dialect);

/// Its buffers come first, named `keys_in`, `values_in`, `source_keys`, `source_values`,
/// `target_keys`, `target_values`, `offsets`, `bins` and `counts`; then its arguments.
KernelCode print_kernel(const SortKernel& kernel, const Shape& shape, const Dialect& dialect);

/// The operations for people to read, and how many of each kind there are.
std::string print_listing(const SortKernel& kernel);

}  // namespace warptune::codegen::sortnet
