#pragma once

#include "codegen/polyhedral/nest.hpp"
#include "core/space.hpp"

namespace warptune::codegen::polyhedral {

constexpr int64_t max_tile = 65536;

/// One kernel's part of a config. The lists have an entry for each tiled dimension.
struct KernelConfig {
  std::vector<int64_t> tile;
  std::vector<int64_t> threads;
  /// The most blocks; zero for as many as there are tiles.
  std::vector<int64_t> blocks;
  std::vector<const PrivateGroup*> private_groups;
  std::vector<const SharedGroup*> shared_groups;
  /// Neighbouring threads take neighbouring points. Otherwise each takes a run of them.
  bool cyclic = true;
  /// Full tiles get code of their own, with no tests against the tile's end.
  bool isolate = false;
  /// Zero leaves it to the compiler.
  int64_t unroll = 0;
  bool unroll_copies = false;
  int64_t register_limit = 0;

  /// How many points of the dimension a thread has.
  int64_t points(size_t d) const { return (tile[d] + threads[d] - 1) / threads[d]; }
  int64_t thread_count() const;
};

SpaceDefinition nest_space(const Scop& scop, const std::vector<Nest>& nests, const Limits& limits);

/// For the host's C there is one thread and no shared memory, whatever the config says.
KernelConfig kernel_config(const Nest& nest, const KernelPlan& kernel, const Config& config,
                           Language language);

/// The name of a parameter such as `k0_tile_x`, or nothing if the dimension has no such size.
/// `what` is "tile", "block" or "grid".
std::optional<std::string> size_parameter(const KernelPlan& kernel, std::string_view what,
                                          size_t dimension);

/// The extents of a group's array in shared memory, given the tile's.
std::vector<Expr> shared_extents(const SharedGroup& group, const std::vector<Expr>& tile,
                                 bool padded);

/// The most blocks along an axis that a config may ask for.
int64_t grid_limit(size_t axis);

std::string kernel_name(const KernelPlan& kernel);

}  // namespace warptune::codegen::polyhedral
