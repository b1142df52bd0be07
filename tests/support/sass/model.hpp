#pragma once

// The model of time. Its functions must be called in the order of the work, since they track L2.

#include "tests/support/sass/launch.hpp"

namespace sass {

struct Estimate {
  double us;
  const char* bound;  ///< The resource that takes longest.
};

/// The time of a launch whose blocks are on average like those of the profile, without its launch
/// cost.
Estimate estimate(const Launch& launch, const Profile& profile);

/// The time of filling memory on the device, or of copying to it there if `from` is not null.
double transfer_us(Allocation& to, Allocation* from, double bytes);

}  // namespace sass
