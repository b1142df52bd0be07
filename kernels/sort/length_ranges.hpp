#pragma once

#include "codegen/sortnet/defaults.hpp"
#include "kernels/workload.hpp"

namespace warptune::kernels {

/// The configs among which an emitted sort chooses at run time. Each length gets the winner that
/// was tuned nearest to it. If the code is for all sizes, lengths far from all winners get their
/// default configs.
std::vector<codegen::sortnet::RangeConfig> configs_by_length(const codegen::sortnet::SortKind& kind,
                                                             const EmitRequest& request);

}  // namespace warptune::kernels
