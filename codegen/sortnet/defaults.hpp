#pragma once

// The default config of a sort for each range of lengths.

#include "codegen/sortnet/kind.hpp"
#include "core/value.hpp"

namespace warptune::codegen::sortnet {

/// A config for rows of up to `longest` keys, with up to `max_total` keys in all. Of a list of
/// these, the first that fits is used.
struct RangeConfig {
  int64_t longest = max_keys;
  Config config;
  int64_t max_total = max_keys;
};

/// The last one fits every size. Each config has only the parameters that depend on the size.
std::vector<RangeConfig> default_configs(const SortKind& kind);

}  // namespace warptune::codegen::sortnet
