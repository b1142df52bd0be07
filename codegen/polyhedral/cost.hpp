#pragma once

// A rough model of a large GPU. It ranks schedules and picks defaults; no figure of it is reported.

#include "codegen/polyhedral/nest.hpp"

namespace warptune::codegen::polyhedral {

/// How a kernel is best run. With one lane it runs in tiles, and `teams` means nothing.
struct KernelShape {
  int64_t lanes = 1;
  int64_t teams = 1;
  bool adjacent_lanes = true;
  /// Of its parallel dimensions, in an average launch.
  double points = 0;
};

struct Estimate {
  double microseconds = 0;
  std::vector<KernelShape> kernels;
};

/// `known`, and for the other sizes a value that gives arrays of some million elements, divided by
/// `shrink`.
Sizes typical_sizes(const Nest& nest, Sizes known, int64_t shrink = 1);

/// The time is infinite for a schedule that `strict` rules out.
Estimate estimate(const Nest& nest, const Sizes& sizes, bool strict);

}  // namespace warptune::codegen::polyhedral
