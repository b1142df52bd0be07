#pragma once

// Finds the integers that must be hidden from ptxas, which can drop the negation in
// `max(max(a, -b), c)`: see `Dialect::prelude`. Compilers make a maximum of any comparison that
// selects, across statements and unrolled loops. So each value that may be a negation is hidden
// where it is computed, and the comparisons keep their fast instructions.

#include "codegen/polyhedral/nest.hpp"

namespace warptune::codegen::polyhedral {

/// Whether the code orders two signed integers, and so may hold their minimum or maximum.
bool orders_integers(const Node& code);

/// Whether this operation or compound assignment gives an `int` that a compiler may reduce to `-x`.
bool may_negate(const Node& operation);

/// The same for any part of an index.
bool may_negate(const Expr& index);

}  // namespace warptune::codegen::polyhedral
