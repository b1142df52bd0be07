#pragma once

#include "codegen/sortnet/kind.hpp"
#include "core/dataset.hpp"

namespace warptune::kernels {

/// Where each segment starts, and where the last one ends.
using Offsets = std::vector<int32_t>;

/// `equal` rows; `ragged` ones, of any length up to twice the mean; or `skewed` ones, mostly very
/// short, with a few that hold most keys.
WARPTUNE_ENUM(Lengths, equal, ragged, skewed)

/// Seeded offsets for `rows * mean` keys in all.
Offsets seeded_offsets(Lengths lengths, int64_t rows, int64_t mean);

/// Reads whole numbers between blanks, commas or semicolons; a first line without any is a title.
/// Throws InputError, with the line, unless they start at zero and never decrease.
Offsets read_offsets(const std::string& path);

/// Seeded keys, among them repeats, both extremes and every kind of real, and their order by
/// `std::stable_sort`.
Dataset sort_dataset(const codegen::sortnet::SortKind& kind, const Offsets& offsets,
                     std::string id);

}  // namespace warptune::kernels
