#pragma once

// Which lanes run next, and when those that wait may go on.

#include "tests/support/sass/state.hpp"

namespace sass {

/// Takes lanes out of the active ones. They go on at `pc` when they are chosen again.
inline void set_aside(Warp& warp, Mask lanes, uint32_t pc) {
  warp.resume = each([&](int lane) { return contains(lanes, lane) ? pc : warp.resume[lane]; });
  warp.active &= ~lanes;
}

/// Makes the lanes with the lowest address active, of those that can run, and says whether there
/// are any. Lanes leave BSYNC early if the others wait elsewhere; if `impatient`, even if those
/// spin.
bool choose_lanes(Warp& warp, const Kernel& kernel, bool impatient);

/// Opens each barrier of the block, and of its cluster, that all its threads have reached.
void open_barriers(Block& block);

}  // namespace sass
