#pragma once

#include "codegen/polyhedral/generate.hpp"

namespace warptune::codegen::polyhedral {

/// The user's program with each region running on the device: its files, which now compile in one
/// folder, and one more with the kernels and the host code. That file's name starts with `name`.
std::vector<File> drop_in_files(const Scop& scop, const std::vector<Nest>& nests,
                                const Variant& variant, const std::string& name);

}  // namespace warptune::codegen::polyhedral
