#pragma once

#include <optional>

#include "core/trial.hpp"

namespace warptune::reports {

/// What a multiprocessor runs out of. It has a fixed number of places for `warps` and for `blocks`.
WARPTUNE_ENUM(Scarcity, warps, blocks, registers, shared_memory)

/// How far one kernel can fill a multiprocessor of a CUDA GPU.
struct Occupancy {
  /// Zero if not even one fits.
  int64_t blocks = 0;
  /// Of the multiprocessor's warps.
  int64_t percent = 0;
  Scarcity limited_by = Scarcity::warps;
  WARPTUNE_FIELDS(blocks, percent, limited_by)
};

/// Empty unless the device is a CUDA GPU and the compiler has told the registers.
std::optional<Occupancy> occupancy_of(const Kernel& kernel, const Resources& used,
                                      const Properties& device);

}  // namespace warptune::reports
