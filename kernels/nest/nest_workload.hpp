#pragma once

#include "kernels/workload.hpp"

namespace warptune::kernels {

/// `target` is a C file, a .scop file or the name of a built-in.
std::unique_ptr<Workload> open_nest(const std::string& target, const NestOptions& options,
                                    const Notify& notify);

/// The text of a .scop file for a C file whose regions can all be offloaded.
std::string extract_scop(const std::string& file, const NestOptions& options, const Notify& notify);

}  // namespace warptune::kernels
