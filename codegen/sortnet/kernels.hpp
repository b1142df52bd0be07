#pragma once

// Every comparison leaves the lesser key at the lower position. So the positions past the last
// key act as greatest keys that never move, and need no storage.

#include "codegen/sortnet/operations.hpp"
#include "codegen/sortnet/shape.hpp"

namespace warptune::codegen::sortnet {

/// Sorts each run of `shape.block_keys()` keys.
SortKernel block_sort(const Shape& shape);

/// Sorts each run of `shape.block_keys()` keys that is bitonic.
SortKernel block_clean(const Shape& shape);

/// Takes `scale` steps in each run of `stride << scale` keys, where `stride` is an argument and a
/// power of two: a flip and then halves, or only halves.
SortKernel flip_merge(const Shape& shape, int scale);
SortKernel half_merge(const Shape& shape, int scale);

}  // namespace warptune::codegen::sortnet
