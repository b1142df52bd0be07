#pragma once

#include "kernels/workload.hpp"

namespace warptune::kernels {

/// `path` is a TOML or a T1 file.
std::unique_ptr<Workload> open_user_kernel(const std::string& path, bool unchecked,
                                           const Notify& notify);

/// The text of a first TOML file for a kernel in `source`, to be saved in `folder`. An empty
/// `kernel` stands for the only one.
std::string draft_spec(const std::filesystem::path& source, const std::filesystem::path& folder,
                       const std::string& kernel, const Notify& notify);

}  // namespace warptune::kernels
