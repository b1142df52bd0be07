#pragma once

#include "kernels/nest/inputs.hpp"

namespace warptune::kernels {

/// Of all regions. Where several have an `n`, the later ones are `n_2` and so on.
std::vector<std::string> size_names(const Source& source);

/// Lets a size stand for those of the same name in later regions too, unless they are given.
Sizes with_shared_sizes(const Source& source, Sizes sizes);

/// Why the regions cannot run on a device at these sizes, if so.
std::optional<std::string> objection_to(const Source& source, const Sizes& sizes);

/// Completes `sizes` with one value, as large as lets the reference run in about a second.
Sizes guess_sizes(const Source& source, const Sizes& sizes);

/// Smaller, odd sizes that the regions can run at, if there are any.
std::optional<Sizes> further_sizes(const Source& source, const Sizes& sizes);

/// The memory that the inputs and the references take.
double host_bytes(const Source& source, const Sizes& sizes);

}  // namespace warptune::kernels
