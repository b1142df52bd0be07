#pragma once

#include "codegen/module.hpp"
#include "codegen/sortnet/operations.hpp"
#include "codegen/sortnet/shape.hpp"

namespace warptune::codegen::sortnet {

/// The sizes that a sort's plan takes: `rows` and `n`, or for ragged segments `rows` and `total`.
std::vector<std::string> size_names(const SortKind& kind);

/// Sorts `keys_in` into `keys_out`, and `values_in` into `values_out`, at any sizes. A ragged sort
/// also reads `offsets`. Its other buffers are scratch.
Module generate_sort(const SortKind& kind, const Config& config, Language language);

/// The same kernels as lists of operations.
std::string list_sort(const SortKind& kind, const Config& config);

}  // namespace warptune::codegen::sortnet
