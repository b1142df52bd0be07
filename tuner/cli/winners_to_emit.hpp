#pragma once

#include "tuner/cli/lookup.hpp"

namespace warptune::cli {

/// Gives `request` the winner; and without `--size`, also those at the other sizes of the same
/// case, device and source. With `--for-build`, a missing or stale one is no error: the previous
/// winner if it is still valid, or else the default, takes its place.
void add_winners(const Arguments& arguments, kernels::Workload& workload,
                 kernels::EmitRequest& request);

/// Adds the files of fixed names that `warptune_add_kernel` builds from.
void add_build_files(const kernels::Workload& workload, const kernels::EmitRequest& request,
                     std::vector<File>& files);

}  // namespace warptune::cli
