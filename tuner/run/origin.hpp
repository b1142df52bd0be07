#pragma once

#include "kernels/workload.hpp"

namespace warptune::tuner {

/// All that it takes to open a workload again.
struct Origin {
  std::string target;
  kernels::NestOptions source;
  /// The problems of a weighted mean.
  std::vector<std::string> over;
  WARPTUNE_FIELDS(target, source, over)

  /// With the paths that lie under the working folder written from there.
  Origin relative() const;
  /// The same workload in another checkout.
  Origin in_folder(const std::string& root) const;
  /// False for a built-in or a sort.
  bool is_file() const { return std::filesystem::path(target).has_extension(); }
};

}  // namespace warptune::tuner
