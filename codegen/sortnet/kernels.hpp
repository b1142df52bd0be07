#pragma once

// Each kernel loops over its work, so any grid will do. Those for rows of one length take `rows`
// and `n` first; those for ragged segments take `rows` and `total`.

#include "codegen/sortnet/operations.hpp"
#include "codegen/sortnet/shape.hpp"

namespace warptune::codegen::sortnet {

/// Sorts `tiles` tiles of each row, from the whole tile `first_tile` on.
SortKernel block_sort(const Shape& shape, const Tile& tile);

/// Sorts each whole tile that is bitonic, in place.
SortKernel block_clean(const Shape& shape);

/// Takes `scale` steps, in place, in `runs` runs of `stride << scale` items from `first_run` on:
/// a flip and then halves, or only halves. Of a thread's items only the first `items` can exist.
SortKernel global_merge(const Shape& shape, int scale, bool flip, int items);

/// Merges pairs of runs of `run` items from the source. Each block finds where the merge path
/// crosses its tile of the result.
SortKernel path_merge(const Shape& shape);

/// Merges `fan_in` runs of `run` items from the source. Each thread finds the rank of one item, by
/// a search in each of the other runs.
SortKernel rank_merge(const Shape& shape, int fan_in);

/// Sorts whole rows, or the segments that fit no tile, in one launch: a team for each.
SortKernel team_sort(const Shape& shape);

/// A bin holds the segments for one of `shape.classes`, and the last bin all longer ones. `counts`
/// has the size of each bin, and then how far each is filled.
SortKernel clear_bins(const Shape& shape);
SortKernel bin_segments(const Shape& shape, bool fill);
SortKernel bin_sort(const Shape& shape, size_t bin);

constexpr int64_t binning_threads = 256;

}  // namespace warptune::codegen::sortnet
