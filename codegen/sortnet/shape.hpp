#pragma once

#include <bit>

#include "codegen/sortnet/kind.hpp"
#include "core/program.hpp"
#include "core/space.hpp"

namespace warptune::codegen::sortnet {

/// How sorted tiles are merged: see docs/sorting.md.
WARPTUNE_ENUM(Path, network, merge_path, rank, cluster)

/// The threads that hold one tile in their registers. A slab is one warp's part of it.
struct Tile {
  int lanes = 1;
  int keys = 2;
  int warps = 1;
  /// How many tiles a block works on at once.
  int per_block = 1;
  /// How many keys of each thread are in shared memory at once: an even divisor of `keys`.
  int shared_rows = 2;

  int threads() const { return lanes * warps; }
  int block_threads() const { return threads() * per_block; }
  int slab_keys() const { return lanes * keys; }
  int capacity() const { return threads() * keys; }
  /// Only then can a merge in global memory go on into the tile, as the clean would take the very
  /// same steps.
  bool halves_evenly() const { return std::has_single_bit(static_cast<unsigned>(capacity())); }
};

struct MergeShape {
  /// A thread holds 2^scale keys, for each scale from `least` to `most`.
  int least = 1;
  int most = 1;
  int threads = 32;
};

/// A config of the sort.
struct Shape {
  SortKind kind;
  Path path = Path::network;
  /// A whole block's tile, for sorting and for cleaning.
  Tile sort;
  Tile clean;
  /// Tiles for shorter runs, rising, and last a whole one.
  std::vector<Tile> classes;
  /// How many of a tile's warps merge columns in shared memory: at least, and a multiple of.
  int least_merging_warps = 1;
  int merging_warps_multiple = 1;
  MergeShape flip;
  MergeShape half;
  /// The most runs that one pass of the rank path merges.
  int fan_in = 2;
  /// The threads that search each end of a tile on the merge path.
  int probes = 2;
  int cluster = 1;
  bool vectors = false;
  bool transpose = false;
  bool partial_blocks = false;
  bool fractional_merges = false;
  int64_t least_shared_bytes = 0;
  int64_t shared_quantum = 1;
  int64_t register_limit = 0;
  int64_t resident_warps = 0;
};

/// The default config follows `length`, the usual length of a row, and the `total` of all rows.
SpaceDefinition sort_space(const SortKind& kind, int64_t length, int64_t total,
                           const Limits& limits);
Shape shape_of(const SortKind& kind, const Config& config);

}  // namespace warptune::codegen::sortnet
