#pragma once

#include "codegen/module.hpp"
#include "codegen/polyhedral/nest.hpp"

namespace warptune::codegen::polyhedral {

struct Variant {
  /// Its plan runs all regions, one after the other, each on buffers of its own.
  Module module;
  std::vector<Plan> region_plans;
};

/// With `strict`, no multiplication is fused with an addition.
Variant generate(const Scop& scop, const std::vector<Nest>& nests, const Config& config,
                 Language language, bool strict);

/// How the region uses the array at these sizes.
Role role_of(const Array& array, const Sizes& sizes);

/// Reads sizes in PPCG's syntax, such as `{ kernel[0]->tile[64,64]; kernel[i]->block[16] : i != 4
/// }`.
Config parse_ppcg_sizes(const std::vector<Nest>& nests, const std::string& text);
std::string print_ppcg_sizes(const std::vector<Nest>& nests, const Config& config);

/// Each kernel, what is parallel in it, where each array lives, and what holds the other loops.
std::string explain(const Scop& scop, const std::vector<Nest>& nests, const Config& config);

}  // namespace warptune::codegen::polyhedral
