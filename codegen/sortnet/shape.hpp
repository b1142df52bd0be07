#pragma once

#include "core/program.hpp"
#include "core/space.hpp"

namespace warptune::codegen::sortnet {

/// A config of the sort. A slab is one warp's keys: `lanes` threads of `keys` registers.
struct Shape {
  int lanes;
  int keys;
  int warps;
  /// How many keys of each thread fit in shared memory at once.
  int shared_rows;
  /// A thread of a flip merge holds up to 2^flip_scale keys; likewise for a half merge.
  int flip_scale;
  int half_scale;
  int merge_threads;
  int register_limit;
  /// Whether lanes can read each other's registers.
  bool shuffles;

  int threads() const { return lanes * warps; }
  int slab_keys() const { return lanes * keys; }
  int block_keys() const { return threads() * keys; }
};

SpaceDefinition sort_space(Scalar key, const Limits& limits);
Shape shape_of(const Config& config, Language language);

}  // namespace warptune::codegen::sortnet
