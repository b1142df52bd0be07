#pragma once

// Where `emit` writes. Beside its files it keeps a list of them, with their hashes, so that it can
// tell its own from the user's.

#include <vector>

#include "core/files.hpp"

namespace warptune::kernels {

/// Writes `files` into `folder`, and removes those of the last call with this `label` that are no
/// longer among them. Throws InputError, before anything changes, rather than overwrite a file that
/// it did not write, or that has been edited since.
void replace_emitted_files(const std::filesystem::path& folder, const std::string& label,
                           const std::vector<File>& files);

}  // namespace warptune::kernels
