#pragma once

// OpenMP in and around a region. The kernels do what one thread would, which is what a build
// without OpenMP does. Where a team of threads may do something else, the original loops run.

#include "codegen/polyhedral/frontend/liveness.hpp"

namespace warptune::codegen::polyhedral::frontend {

/// Moves the start of `site` up over the pragmas that apply to its first statement. Throws
/// InputError if the site cannot be taken out of the OpenMP construct around it.
void take_in_pragmas(const Unit& unit, Site& site);

/// C conditions that hold where the kernels do what `site` does under OpenMP. If that is known
/// never to be so, `notes` tells why.
std::vector<std::string> openmp_conditions(const Unit& unit, const Site& site,
                                           std::vector<std::string>& notes);

}  // namespace warptune::codegen::polyhedral::frontend
