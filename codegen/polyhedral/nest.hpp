#pragma once

// A region, analysed and mapped to kernels. All that needs isl has been done, once, with the bounds
// of tiles left as names. So a variant is only printed, from any thread.

#include <algorithm>
#include <memory>
#include <optional>

#include "codegen/polyhedral/reductions.hpp"
#include "codegen/polyhedral/tree.hpp"
#include "core/program.hpp"

namespace warptune::codegen::polyhedral {

/// Elements from `first` up to `end`, counted through the flattened array.
struct Range {
  Expr first;
  Expr end;
};

/// An array, or a scalar that the region writes. Expressions are over the sizes.
struct Array {
  int64_t variable = 0;
  /// A local has a copy for each value of these iterators, which come before its own subscripts.
  std::vector<int64_t> scope;
  /// On the device. Subscript i counts from `origins[i]`.
  std::vector<Expr> extents;
  std::vector<Expr> origins;
  /// This many leading subscripts of a temporary are ignored: their values are never live together.
  size_t folded = 0;
  /// Its contents matter neither before the region nor after.
  bool temporary = false;
  bool written = false;
  /// False for a temporary that never leaves the registers.
  bool in_memory = true;
  /// Its values are subscripts or loop bounds.
  bool steers = false;
  Range accessed;
  Range modified;
  /// Holds where the device needs the host's contents.
  Expr needs_upload;

  Expr elements() const;
  /// Whether the buffer has room for this subscript of dimension `d`.
  Expr holds(size_t d, const Expr& subscript) const {
    return both(le(origins[d], subscript), lt(subscript, origins[d] + extents[d]));
  }
};

struct Statement {
  const Node* code = nullptr;
  /// The variables that count its loops, outermost first.
  std::vector<int64_t> iterators;
};

/// The sequential loops within a tile. At each leaf, a thread runs a statement for each of its
/// points of the parallel dimensions.
struct Code {
  enum class Kind : unsigned char { sequence, loop, branch, leaf };
  Kind kind = Kind::sequence;
  /// A loop has one child, and a branch two.
  std::vector<Code> children;
  std::string variable;
  Expr first;
  /// Of a loop or a branch; for a leaf, whether the point has an instance of the statement.
  Expr condition = 1;
  Expr step = 1;
  /// Of a leaf: the statement, or on the host the kernel, and the values of its iterators.
  size_t target = 0;
  std::vector<Expr> values;
  /// Of a leaf: `condition` fails only at points that have no work at all.
  bool everywhere = false;
  /// Of a loop: its iterations may run in any order, once `reductions` have partial results.
  bool spreads = false;
  std::vector<Update> reductions;

  bool is_empty() const { return kind == Kind::sequence && children.empty(); }
  /// Under `strict`, operations on reals keep their order.
  bool is_spread(bool strict) const {
    return spreads && (!strict || std::ranges::none_of(reductions, &Update::rounds));
  }
};

inline bool has_spread_loop(const Code& code, bool strict) {
  return code.is_spread(strict) || std::ranges::any_of(code.children, [&](const Code& child) {
           return has_spread_loop(child, strict);
         });
}

inline bool has_loop(const Code& code) {
  return code.kind == Code::Kind::loop || std::ranges::any_of(code.children, has_loop);
}

/// A tiled dimension. The bounds of a sequential one may depend on the tiles of those before it.
struct Dimension {
  Expr lower;
  Expr upper;
  /// In terms of the source's iterators.
  std::string meaning;
};

/// References to one array that must live in one place, or that gain from it.
struct Group {
  size_t array = 0;
  /// Unique in the kernel: the array's name, numbered from its second group on.
  std::string name;
  std::vector<const Node*> references;
  /// Whether an element is to be copied in before the computation, and out after it.
  Expr copy_in = 0;
  Expr copy_out = 0;
};

/// Each point of the parallel dimensions uses one element, given by `subscripts`.
struct PrivateGroup : Group {
  std::vector<Expr> subscripts;
};

/// A tile uses a box of elements. In each subscript it starts at `corner`, and has `base` elements
/// and `slopes[d]` more for each further point of the tile in dimension d.
struct SharedGroup : Group {
  struct Side {
    Expr corner;
    int64_t base = 1;
    std::vector<int64_t> slopes;
  };
  std::vector<Side> sides;
  /// The box is fixed once this many dimensions have their tiles.
  size_t depth = 0;
  /// Neighbouring threads use different rows.
  bool strided = false;
  /// The box may reach past the array, so the copy must also test for that.
  bool within_array = false;
  /// If each reference is multiplied by one scalar that the region only reads: that variable.
  int64_t factor = none;
};

/// How far from its own position a statement reads, in each dimension.
struct Reach {
  std::vector<int64_t> below;
  std::vector<int64_t> above;
};

/// A loop of sweeps, of which a block runs several steps on its own copy of a tile and a halo.
/// Blocks read each other's tiles, so a launch leaves its results in the arrays' twins.
struct Overlap {
  struct Pair {
    size_t array = 0;
    size_t twin = 0;
  };
  /// The arrays that the loop writes.
  std::vector<Pair> pairs;
  Dimension steps;
  /// For each sweep, its reach and that of those before it in the step.
  std::vector<Reach> reaches;

  /// The halo that each step needs, on both sides together.
  int64_t growth(size_t d) const { return reaches.back().below[d] + reaches.back().above[d]; }
};

struct KernelPlan {
  /// Unique in the file.
  size_t number = 0;
  size_t host_depth = 0;
  /// The parallel dimensions come first. The last three of those go to blocks and threads.
  std::vector<Dimension> dimensions;
  size_t parallel = 0;
  /// False for some tiles of the parallel dimensions that have no work.
  Expr occupied = 1;
  Code body;
  /// The same without sequential tiles, for a team of lanes at each point; or empty.
  Code team_body;
  std::vector<size_t> statements;
  std::vector<PrivateGroup> private_groups;
  std::vector<SharedGroup> shared_groups;
  /// With this, the dimensions are subscripts, and `body` is one loop over a leaf for each sweep.
  std::optional<Overlap> overlap;

  size_t first_threaded() const { return parallel > 3 ? parallel - 3 : 0; }
  /// 0 to 2, for x to z, of a dimension that goes to threads.
  size_t axis(size_t dimension) const { return parallel - 1 - dimension; }
};

/// Finds out on the host how far a pointer is used, where subscripts depend on data.
struct Inspection {
  /// The size that gets the answer: the greatest first subscript, plus one.
  std::string size;
  int64_t variable = 0;
  /// The part of the region that the subscripts depend on. Where the value of an access to the
  /// variable is not needed, the access is a statement of its own.
  Node slice;
};

/// Something that must hold of the sizes for the kernels to do what the region does.
struct Assumption {
  Expr condition;
  std::string reason;
};

struct Nest {
  /// Normalised. Statements and references point into it.
  std::shared_ptr<Region> region;
  /// The variables that are sizes, and the other scalars that are only read.
  std::vector<int64_t> sizes;
  std::vector<int64_t> data;
  /// Values such as `n * m`, which kernels get like sizes.
  std::map<std::string, Expr> derived;
  std::vector<Inspection> inspections;
  std::vector<Array> arrays;
  std::vector<Statement> statements;
  std::vector<KernelPlan> kernels;
  /// The loops that stay on the host.
  Code host;
  std::vector<Assumption> assumptions;
  /// Holds where any statement has an instance.
  Expr has_work;
  /// Holds where 32 bits are enough for all indices.
  Expr narrow;
  /// For each statement, the sides of a box around its instances.
  std::vector<std::vector<Expr>> boxes;
  std::string schedule;
  /// Why each loop of the source that is not parallel is not.
  std::vector<std::string> obstacles;
  std::vector<std::string> notes;
  /// How this schedule came about, in words.
  std::string recipe;
  /// The schedule itself regroups operations on reals.
  bool reorders = false;
  /// The same region under further schedules. They differ in kernels and temporaries only.
  std::vector<Nest> alternatives;

  bool overlaps() const {
    return std::ranges::any_of(kernels, [](const KernelPlan& k) { return k.overlap.has_value(); });
  }
  size_t schedules() const { return alternatives.size() + 1; }
  const Nest& under(size_t choice) const {
    return choice == 0 ? *this : alternatives.at(choice - 1);
  }

  const Variable& variable(int64_t index) const { return region->variables[index]; }
  const std::string& name(const Array& array) const { return variable(array.variable).name; }
  /// Those of `sizes` and then those of `inspections`.
  std::vector<std::string> size_names() const;
};

struct AnalysisOptions {
  bool keep_schedule = false;
  /// As `Nest::schedule` gives them, one for each region; or none.
  std::vector<std::string> schedules;
  /// A set of sizes in isl's syntax, or nothing.
  std::string context;
  /// Also find `Nest::obstacles`.
  bool explain = false;
};

/// Part of a result's key. Raise it when a config comes to mean other code.
constexpr int64_t generator_version = 4;
constexpr size_t max_loop_depth = 12;
constexpr size_t max_statements = 200;

/// One Nest for each region. Throws InputError for what cannot be offloaded.
std::vector<Nest> analyse(const Scop& scop, const AnalysisOptions& options);

}  // namespace warptune::codegen::polyhedral
