#pragma once

#include "kernels/nest/inputs.hpp"

namespace warptune::kernels {

/// As the source says; or, where the host can, with products `fused` with sums, or with
/// reductions `reordered`.
WARPTUNE_ENUM(Rounding, exact, fused, reordered)

/// Runs the original text of each region on `inputs`, built by the host's compiler, and returns
/// the arrays that it writes. Throws InputError if it does not build or run.
Contents run_original(const Source& source, const Inputs& inputs, Rounding rounding);

}  // namespace warptune::kernels
