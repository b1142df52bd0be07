#pragma once

#include "kernels/nest/inputs.hpp"

namespace warptune::kernels {

struct Reference {
  Dataset dataset;
  /// If not empty, how fusing or reordering alone moves the results by more than a part of the
  /// tolerance.
  std::string instability;
  /// No result that the original computes is a NaN.
  bool meaningful = true;
};

/// About how often the region's busiest statement runs.
double count_instances(const polyhedral::Nest& nest, const Sizes& sizes);

/// The results of the original loops on `inputs`, with their tolerances. With `probe`, the loops
/// run again with other rounding.
Reference make_reference(const Source& source, const Inputs& inputs, bool probe);

}  // namespace warptune::kernels
