#pragma once

// A region as isl sees it, and the steps of the analysis in their order.

#include <fmt/core.h>

#include <span>

#include "codegen/polyhedral/affine.hpp"

namespace warptune::codegen::polyhedral {

/// One mention of an array, or of a scalar that the region writes.
struct Reference {
  /// The access, and the members and elements of it that are meant.
  Node* access = nullptr;
  const Node* place = nullptr;
  size_t statement = 0;
  bool reads = false;
  bool writes = false;
  /// It happens at every point of `domain`, and touches all that `relation` says.
  bool certain = false;
  /// On Affine's space, with the loops inside the statement.
  isl::set domain;
  /// From statement instances to elements. In an array of structs the last dimension is the byte.
  isl::map relation;
  size_t array = 0;
};

struct SourceLoop {
  const Node* code = nullptr;
  size_t depth = 0;
  /// The statements in it are those from `first` up to `end`.
  size_t first = 0;
  size_t end = 0;
  /// Its iterations, within those of the loops around it.
  isl::set iterations;
};

struct Model {
  Nest& nest;
  const Scop& scop;
  Affine affine;
  /// The sizes that the user's assumptions leave.
  isl::set context;
  /// For each statement: its instances, and its iterators as functions of them.
  std::vector<isl::set> domains;
  std::vector<std::vector<isl::pw_aff>> iterator_values;
  std::vector<Reference> references;
  std::vector<SourceLoop> loops;
  /// For each local that several statements share, the iterators of the loops around it.
  std::map<int64_t, std::vector<int64_t>> temporaries;
  /// The arrays that are flat in the source, and whose last row may therefore be incomplete.
  std::set<size_t> ragged;
  /// For each array but the temporaries, its extents after the first.
  std::map<size_t, std::vector<isl::pw_aff>> inner_extents;
  /// For the arrays whose subscripts are unbounded: their first extent in the source.
  std::map<size_t, Expr> lengths;
  /// The variables whose flat subscripts would wrap at 2^32.
  VariableSet indexed_in_32_bits;
  isl::schedule original;
  /// Without the dead statements.
  isl::union_set instances;
  isl::union_map dependences;
  /// From each write to the reads that may get its value, each with the element.
  isl::union_map flow;
  /// The reads of values from before the region.
  isl::union_map live_in;

  /// Throws InputError with the file and line.
  [[noreturn]] void refuse(int64_t line, const std::string& construct,
                           const std::string& remedy) const;
  /// The union of the relations of the references to `array` that `wanted` accepts.
  isl::union_map accesses(const std::function<bool(const Reference&)>& wanted) const;
  /// Those of `writes` whose values may outlast the region.
  isl::union_map never_overwritten(const isl::union_map& writes) const;
  /// Expressions for the host have the definitions of derived values in place of their names.
  Expr on_host(const Expr& expr) const { return expr.substitute(nest.derived); }
};

std::string statement_name(size_t statement);
/// The number in the name of a statement, a kernel or an iterator.
inline size_t number_in(const std::string& name) { return std::stoul(name.substr(1)); }
/// Pairs the instances to which `values` gives the same.
inline isl::union_map same_value(const isl::union_map& values) {
  return values.apply_range(values.reverse());
}

/// Finds the statements, their instances, their references and their original order, anew.
void extract_statements(Model& model);

/// Gives each array its dimensions, and each reference its relation.
void shape_arrays(Model& model);

struct SubscriptValues {
  /// From the points of the domain to the values that the subscript may have there.
  isl::map relation;
  bool exact;
};

SubscriptValues subscript_values(Affine& affine, const Node& subscript, const isl::set& domain);

/// Recovers the dimensions of a flat array, as in `A[i * n + j]`, by rewriting its references.
/// Returns the inner extents, or nothing if no shape fits.
std::vector<Node> delinearise(Model& model, const std::vector<Reference*>& references);

/// The part of `body` that decides which first subscripts `variable` gets.
Node slice_for(const Model& model, const Node& body, int64_t variable, const std::string& remedy);

/// Removes the statements whose results nothing uses, and finds the dependences among the rest.
void compute_dependences(Model& model);

/// From the statements of `loop` to their first `count` dimensions.
isl::union_map iteration_of(const Model& model, const SourceLoop& loop, size_t count);

/// The dependences within `loop` whose ends are in one iteration of each loop around it, but in
/// different iterations of its own.
isl::union_map carried_by(const Model& model, const SourceLoop& loop,
                          const isl::union_map& dependences);

/// Whether the iterations of a loop can run in any order, and if so, the reductions that then need
/// partial results. `run` maps the loop's instances to one run of it, and `iteration` to one
/// iteration.
std::optional<std::vector<Update>> reductions_along(const Model& model, const isl::union_map& run,
                                                    const isl::union_map& iteration);

/// Each of these rewrites `region`, a copy of the one that `model` was made from, and returns
/// whether it found anything to change.
///
/// Gives each iteration its own copy of a reused array, where nothing else holds the loop.
bool expand_arrays(Model& model, Region& region);
/// Splits a loop at the iteration that writes what all its other iterations read.
bool split_at_pivots(Model& model, Region& region);
/// Cuts a reduction with no parallel loop around it into chunks, each with a partial result. Sets
/// `reorders` if that regroups operations on reals.
bool chunk_reductions(Model& model, Region& region, bool& reorders);

/// Says, for each loop of the source that carries a dependence, which.
void explain_obstacles(Model& model);

/// `body`, a schedule of `statements`, run for each iteration of `loop`.
isl::schedule within_loop(const Model& model, const SourceLoop& loop,
                          const std::vector<size_t>& statements, const isl::schedule& body);

/// isl's schedule, if it finds one within its limit.
std::optional<isl::schedule> compute_schedule(const Model& model);
/// The source's order, with loops cut where that sets statements free.
isl::schedule distribute_loops(const Model& model);
/// Throws InputError unless `text` is a valid schedule.
isl::schedule load_schedule(const Model& model, const std::string& text);

/// The statement instances of one kernel, and how its part of the schedule is used.
struct Placement {
  /// One-dimensional maps: the host's loops, the tiled loops and the rest.
  std::vector<isl::union_map> host;
  std::vector<isl::union_map> tiled;
  size_t parallel = 0;
  isl::union_map inner;
  isl::union_set instances;
  /// The launch's place in time: positions in sequences, and `none` for each loop of the host.
  std::vector<int64_t> time;
  /// If set, the instances are a whole loop that runs in overlapped tiles, and this is its kernel.
  std::optional<KernelPlan> overlapped;

  bool shares_outermost_loop(const Placement& other) const {
    return !host.empty() && !other.host.empty() && start_of_loop() == other.start_of_loop();
  }
  std::vector<int64_t> start_of_loop() const {
    return {time.begin(), std::ranges::find(time, none)};
  }
};

/// Trades parallelism across blocks for fewer launches.
struct Folding {
  /// A sequential loop within this many others is not the host's, but runs whole in one block.
  size_t host_loops = SIZE_MAX;
  /// Neighbours that have at most one loop's work share one block, and others a grid if they can.
  bool merges = false;
  /// Loops of sweeps run several steps to a launch, in overlapped tiles.
  bool overlaps = false;
  bool operator==(const Folding&) const = default;
};

/// Cuts the schedule into kernels at its outermost parallel loops.
std::vector<Placement> place_kernels(const Model& model, const isl::schedule& schedule,
                                     const Folding& folding);

/// Puts one kernel in place of those of each outermost loop that is a series of sweeps, which read
/// what the loop writes only near their own position.
void overlap_loops(const Model& model, std::vector<Placement>& placements);
/// Gives each array that an overlapped kernel writes its twin, once the buffers are sized.
void add_twins(Nest& nest);

/// From the instances of the kernels in one loop of the host to its iterator.
isl::union_map outermost_iteration(std::span<const Placement> kernels);

/// The values of all `members` side by side.
isl::union_map joined(const std::vector<isl::union_map>& members, const isl::union_set& instances);

/// Builds the nest's kernels and the host's loops. Returns the time of each instance's launch.
isl::union_map map_kernels(Model& model, std::vector<Placement> placements);

/// One kernel with the bounds of its tiles as parameters.
struct Tiling {
  /// For each statement, from points of the tiled dimensions and inner time to instances.
  std::map<size_t, isl::map> instances;
  /// From instances to their launch and their point in the parallel dimensions.
  isl::union_map places;
  /// `contexts[d]` holds once all parallel dimensions, and d dimensions in all, have their tiles.
  std::map<size_t, isl::set> contexts;
};

/// `points` within the tile in its first `dimensions` dimensions.
isl::set within_tile(const isl::set& points, size_t dimensions);

/// Finds the groups of references that can go to registers or to shared memory.
void find_groups(Model& model, const Tiling& tiling, KernelPlan& kernel);

/// Marks the innermost loops of `body` whose iterations lanes can share.
void mark_spread_loops(const Model& model, const Tiling& tiling, size_t parallel, Code& body);

/// Works out the extents of the buffers and what must be transferred. `launches` maps statement
/// instances to the time of their launch.
void size_buffers(Model& model, const isl::union_map& launches);

/// Where every index that the kernels compute fits in 32 bits.
Expr narrow_condition(const Nest& nest);

}  // namespace warptune::codegen::polyhedral
