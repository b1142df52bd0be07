#pragma once

#include "codegen/module.hpp"

namespace warptune::codegen::polyhedral {

/// Turns each outermost loop of a region's `plan` into one cooperative CUDA kernel, with at most
/// `blocks` on a multiprocessor. The region's kernels are the module's from `first` on, and each
/// must do all its work on a grid of any size. Those that are no longer launched are dropped.
void keep_loops_on_device(Plan& plan, const std::vector<std::string>& sizes, int64_t blocks,
                          size_t first, Module& module);

}  // namespace warptune::codegen::polyhedral
