#pragma once

#include "codegen/module.hpp"
#include "codegen/sortnet/operations.hpp"
#include "codegen/sortnet/shape.hpp"

namespace warptune::codegen::sortnet {

/// The sizes that a sort's plan takes: `rows` and `n`, or for ragged segments `rows` and `total`.
std::vector<std::string> size_names(const SortKind& kind);

/// The values of `n` that a module must serve. It leaves out the kernels that only others need.
struct LengthRange {
  int64_t least = 0;
  int64_t most = max_keys;
};

/// Sorts `keys_in` into `keys_out`, and `values_in` into `values_out`. A ragged sort also reads
/// `offsets`. Its other buffers are scratch.
Module generate_sort(const SortKind& kind, const Config& config, Language language,
                     const LengthRange& lengths = {});

/// The same kernels as lists of operations.
std::string list_sort(const SortKind& kind, const Config& config);

}  // namespace warptune::codegen::sortnet
