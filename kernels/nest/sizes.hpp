#pragma once

#include "kernels/nest/inputs.hpp"

namespace warptune::kernels {

/// Of all regions. Where several have an `n`, the later ones are `n_2` and so on.
std::vector<std::string> size_names(const Source& source);

/// `asked` under the names of `size_names`. A size may be asked for as the source spells it, and
/// then stands for all that are spelled so and not asked for themselves.
Sizes by_own_names(const Source& source, const Sizes& asked);

/// Why the regions cannot run on a device at these sizes, if so.
std::optional<std::string> objection_to(const Source& source, const Sizes& sizes);

/// Completes `given` with values as large as let the reference run in about a second.
Sizes guess_sizes(const Source& source, const Sizes& given);

/// Smaller, odd sizes that the regions can run at, if there are any.
std::optional<Sizes> further_sizes(const Source& source, const Sizes& sizes);

/// The memory that the inputs and the references take.
double host_bytes(const Source& source, const Sizes& sizes);

}  // namespace warptune::kernels
