#pragma once

#include "codegen/polyhedral/scop.hpp"

namespace warptune::codegen::polyhedral {

/// Gives each loop its own iterator, and each use of a reused scalar its own variable, declared in
/// the innermost loop body that no value of it enters or leaves.
void localise_scalars(Region& region);

/// Puts `value` in place of each use of a scalar within `node`.
void substitute(Region& region, Node& node, int64_t variable, const Node& value);

/// Replaces an integer that only abbreviates an expression, as in `int at = i * n + j`, and
/// a real that the region computes from its scalar operands before it uses it.
void substitute_abbreviations(Region& region);

/// Keeps together the statements that pass values through a temporary with no loop between them,
/// and those that use a small local array. Such variables then need no memory.
void group_statements(Region& region);

/// Moves a condition on data from around a loop nest to the statements in it, where they cannot
/// change it. The loops can then be scheduled.
void sink_conditions(Region& region);

inline void normalise(Region& region) {
  localise_scalars(region);
  substitute_abbreviations(region);
  group_statements(region);
  sink_conditions(region);
}

}  // namespace warptune::codegen::polyhedral
