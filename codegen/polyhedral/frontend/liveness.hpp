#pragma once

#include "codegen/polyhedral/frontend/unit.hpp"

namespace warptune::codegen::polyhedral::frontend {

/// Consecutive statements of one block.
struct Site {
  Cursor function;
  /// From the function's body down to the block.
  Cursors enclosing;
  Cursors statements;
  Span span;
  /// Those of the main file that fall within `span`.
  std::vector<Edit> edits;
};

/// Whether code outside `site` may read a value that `site` leaves in the variable. In doubt, yes.
bool is_read_later(const Unit& unit, const Site& site, Cursor declaration);

/// Whether the function may change the variable between the byte at `offset` and `site`.
bool is_changed_since(const Site& site, Cursor declaration, size_t offset);

/// Whether the function names what `declaration` declares after `site`: a variable, a type, a
/// function or the constants of an enum.
bool is_named_later(const Site& site, Cursor declaration);

}  // namespace warptune::codegen::polyhedral::frontend
