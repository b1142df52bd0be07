#pragma once

// Moves what a kernel does only in its first sequential tile ahead of the loop over tiles. Left in
// the loop, it costs an instruction for each of a thread's points in every tile.
//
//     for each tile                          sum = 0
//       if it is the first: sum = 0    =>    for each tile
//       for k in the tile: sum += ...          for k in the tile: sum += ...

#include "codegen/polyhedral/tuning.hpp"

namespace warptune::codegen::polyhedral {

struct PeeledCode {
  /// Runs once, if the loop has a tile. It is empty unless there is one sequential dimension.
  Code opening;
  /// Runs for each tile.
  Code body;
};

PeeledCode peel_opening(const Nest& nest, const KernelPlan& kernel, const KernelConfig& config);

}  // namespace warptune::codegen::polyhedral
