#pragma once

#include "codegen/module.hpp"

namespace warptune::codegen::sortnet {

/// Part of a result's key. Raise it when a config comes to mean other code.
constexpr int64_t generator_version = 1;
/// Keeps every grid within CUDA's limit.
constexpr int64_t max_keys = int64_t{1} << 35;

/// Sorts the buffer `keys`, of any length `n`, in place and ascending.
Module generate_sort(Scalar key, const Config& config, Language language);

}  // namespace warptune::codegen::sortnet
