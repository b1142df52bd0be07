#pragma once

#include "kernels/workload.hpp"

namespace warptune::tuner {

/// A workload with known faults, to show that each is caught. It reverses each block of `n`
/// numbers through shared memory, after `work` rounds of arithmetic, `launches` times over.
/// Its one parameter, `behaviour`, takes the given values, the first by default:
///
///     right, slow          correct; `slow` does twenty times the work
///     idle, one_nan        fast, and wrong
///     no_barrier           races
///     overrun, underrun    also write next to the output
///     spoil_input          also writes to the input
///     one_size             fast, and right only at the size that is tuned
///     fault, hang, syntax  an illegal address, an endless loop, no valid source
///     graph                correct, and replayed as a CUDA graph
///     anything else        as `right`
std::unique_ptr<kernels::Workload> planted_workload(std::vector<std::string> behaviours);

}  // namespace warptune::tuner
