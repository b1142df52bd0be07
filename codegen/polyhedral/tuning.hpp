#pragma once

#include "codegen/polyhedral/nest.hpp"
#include "core/space.hpp"

namespace warptune::codegen::polyhedral {

constexpr int64_t max_tile = 65536;
constexpr int64_t warp_size = 32;
constexpr int64_t vector_bytes = 16;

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
  /// Staged data moves in vectors, and a thread's points come in runs that can be read as such.
  bool vector = false;
  /// Along y and z a thread takes neighbouring points, which can share loads in registers.
  bool stream = false;
  /// The next tile is staged while this one is computed.
  bool prefetch = false;
  /// If not zero, a warp takes a patch of threads that is this wide.
  int64_t warp_width = 0;
  /// Above one, each point has a team of this many threads, and `threads` counts teams.
  int64_t lanes = 1;
  /// A team's lanes are neighbouring threads. Otherwise those belong to neighbouring teams.
  bool adjacent_lanes = true;
  /// The loops of these axes change places with that of x, among a block's threads and in the grid.
  size_t thread_lead = 0;
  size_t block_lead = 0;
  /// Staged data is multiplied by its factor once, and not at each use.
  bool prescale = false;
  /// Of an overlapped loop, in one launch. `tile` is then without the halo.
  int64_t steps = 1;

  /// Where the loop of an axis runs on the device.
  size_t thread_axis(size_t axis) const { return exchanged(axis, thread_lead); }
  size_t block_axis(size_t axis) const { return exchanged(axis, block_lead); }
  static size_t exchanged(size_t axis, size_t lead) {
    return axis == lead ? 0 : axis == 0 ? lead : axis;
  }

  /// How many points of the dimension a thread has.
  int64_t points(size_t d) const { return (tile[d] + threads[d] - 1) / threads[d]; }
  int64_t thread_count() const;
};

/// The parameters that say how CUDA launches all regions.
constexpr const char* graph_parameter = "graph";
constexpr const char* cooperative_parameter = "cooperative";

/// Defaults suit `sizes`, or for those that it lacks, typical ones. With `strict`, what would
/// reorder operations on reals is left out.
SpaceDefinition nest_space(const std::vector<Nest>& nests, const Limits& limits, const Sizes& sizes,
                           bool strict);

/// Each region under the schedule that the config picks.
std::vector<const Nest*> scheduled(const std::vector<Nest>& nests, const Config& config);
/// The parameter that picks it.
std::string schedule_parameter(size_t region);
std::string kernel_parameter(const KernelPlan& kernel, std::string_view what);

int64_t bytes_of_element(const Nest& nest, const Group& group);
/// Of one position in all arrays that the loop writes.
int64_t bytes_of_position(const Nest& nest, const Overlap& overlap);
/// The least power of two that has room for one step's halo and a position.
int64_t least_side(const Overlap& overlap, size_t dimension);
/// Whether the group changes with the innermost staged loop, and nothing there is written.
bool can_prefetch(const KernelPlan& kernel, const SharedGroup& group);

/// For the host's C there is one thread and no shared memory, whatever the config says.
KernelConfig kernel_config(const Nest& nest, const KernelPlan& kernel, const Config& config,
                           Language language);

/// The name of a parameter such as `k0_tile_x`, or nothing if the dimension has no such size.
/// `what` is "tile", "block" or "grid".
std::optional<std::string> size_parameter(const KernelPlan& kernel, std::string_view what,
                                          size_t dimension);

/// Whether each point reads along a row of its own, as the left operand of a product is read.
bool is_read_along_rows(const KernelPlan& kernel, const SharedGroup& group);

/// The extents of the box that a group stages, given the tile's.
std::vector<Expr> box_extents(const SharedGroup& group, const std::vector<Expr>& tile);
/// Those of its array in shared memory, whose rows are padded against bank conflicts. `vector` is
/// the parameter of that name.
std::vector<Expr> shared_extents(const Nest& nest, const KernelPlan& kernel,
                                 const SharedGroup& group, const std::vector<Expr>& tile,
                                 const Expr& vector);

/// The most blocks along an axis that a config may ask for.
int64_t grid_limit(size_t axis);

std::string kernel_name(const KernelPlan& kernel);

}  // namespace warptune::codegen::polyhedral
