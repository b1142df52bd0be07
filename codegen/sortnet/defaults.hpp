#pragma once

// The default config of a sort for each range of lengths.

#include "codegen/sortnet/kind.hpp"
#include "core/value.hpp"

namespace warptune::codegen::sortnet {

/// A config for the lengths above those of the entry before it, up to `longest`.
struct RangeConfig {
  int64_t longest = max_keys;
  Config config;
};

/// By rising length, up to `max_keys`. Each config has only the parameters that depend on the
/// length.
std::vector<RangeConfig> default_configs(const SortKind& kind);

}  // namespace warptune::codegen::sortnet
