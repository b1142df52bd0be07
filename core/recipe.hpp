#pragma once

#include <array>

#include "core/expr.hpp"

namespace warptune {

/// A text, as expressions whose values are written one after another.
using Pieces = std::vector<Expr>;

/// How a config becomes a build and its launches, in terms of the parameters and the sizes. It is
/// stored, so that a look-up needs neither the source nor a generator.
struct Recipe {
  struct Launch {
    std::string label;
    Pieces name;
    std::array<Expr, 3> block = {1, 1, 1};
    std::array<Expr, 3> grid = {1, 1, 1};
    Expr shared_bytes;
    /// Zero where the config leaves this kernel out.
    Expr count = 1;
    WARPTUNE_FIELDS(label, name, block, grid, shared_bytes, count)
  };

  std::vector<Expr> constraints;
  /// Without these, each parameter is a macro.
  std::optional<std::map<std::string, Expr>> macros;
  std::vector<Pieces> options;
  std::vector<Launch> launches;
  /// The hash of each file that was tuned, by its path.
  std::map<std::string, std::string> files;
  /// How the workload was opened, for the tuner to open it again.
  std::string origin;
  WARPTUNE_FIELDS(constraints, macros, options, launches, files, origin)
};

/// A recipe worked out for one config and size.
struct Build {
  struct Launch {
    std::string label;
    std::string name;
    std::array<int64_t, 3> block = {};
    std::array<int64_t, 3> grid = {};
    int64_t shared_bytes = 0;
    int64_t count = 1;
    WARPTUNE_FIELDS(label, name, block, grid, shared_bytes, count)
  };

  Config macros;
  std::vector<std::string> options;
  std::vector<Launch> launches;
  WARPTUNE_FIELDS(macros, options, launches)

  /// The macros, those of each launch's geometry such as `SCALE_GRID_X`, and the options.
  std::vector<std::string> flags() const;
};

/// Nothing if the config is not valid at these sizes.
std::optional<Build> work_out(const Recipe& recipe, const Config& config, const Sizes& sizes);

/// The tuned files that are still there, and whose bytes have changed.
std::vector<std::string> changed_files(const Recipe& recipe);

/// Throws InputError unless `value` is a whole number of at least `least`. A real may be one.
int64_t whole_number(const Value& value, int64_t least);

/// A value as a macro or a command gets it. A real always has a point or an exponent.
std::string spelling(const Value& value);

}  // namespace warptune
