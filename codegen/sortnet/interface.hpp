#pragma once

#include "codegen/sortnet/defaults.hpp"
#include "core/files.hpp"
#include "core/program.hpp"

namespace warptune::codegen::sortnet {

/// Source with a function `name` that sorts on the device. For CUDA it chooses among `variants` by
/// the length of a row, or of the mean segment. The other languages take only one.
std::vector<File> sort_files(const SortKind& kind, const std::vector<RangeConfig>& variants,
                             const std::string& name, Language language);

}  // namespace warptune::codegen::sortnet
