#pragma once

// What a name means at the place of a region.

#include "codegen/polyhedral/frontend/liveness.hpp"

namespace warptune::codegen::polyhedral::frontend {

/// Whether a statement of `site` declares what later code names, and so must move before it.
bool is_hoisted(const Site& site, Cursor statement);

/// Whether the name of `declaration` means something else in the call that replaces `site`.
bool is_hidden(const Unit& unit, const Site& site, Cursor declaration);

/// Whether `site` uses the name of its own `declaration` for something else, before it.
bool hides_earlier_use(const Site& site, Cursor declaration);

/// Whether the declaration at file scope comes before the function of `site`.
bool precedes_function(const Unit& unit, const Site& site, Cursor declaration);

/// The edits of the main file that define the accessors of hidden globals, each once.
std::vector<Edit> accessor_edits(const std::vector<Site>& sites,
                                 const std::vector<Region>& regions);

}  // namespace warptune::codegen::polyhedral::frontend
