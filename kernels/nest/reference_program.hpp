#pragma once

#include "kernels/nest/inputs.hpp"

namespace warptune::kernels {

/// Runs the original text of each region on `inputs`, built by the host's compiler, and returns
/// the arrays that it writes. With `fused`, multiplications and additions are fused where the host
/// can. Throws InputError if it does not build or run.
Contents run_original(const Source& source, const Inputs& inputs, bool fused);

}  // namespace warptune::kernels
