#pragma once

#include "codegen/sortnet/kind.hpp"
#include "core/files.hpp"
#include "core/program.hpp"

namespace warptune::codegen::sortnet {

/// A config, and the length of the rows that it was tuned for.
struct TunedSort {
  int64_t length = 0;
  Config config;
};

/// Source with a function `name` that sorts on the device. For CUDA it chooses among `variants`,
/// by the nearest length. The other languages take the first.
std::vector<File> sort_files(const SortKind& kind, std::vector<TunedSort> variants,
                             const std::string& name, Language language);

}  // namespace warptune::codegen::sortnet
