#pragma once

// What a config's counters and resources mean.

#include "core/benchmark_file.hpp"
#include "db/profiles.hpp"

namespace warptune::reports {

/// Rates are per second. Only FP32 and FP64 work outside the tensor cores is counted.
struct Roofline {
  double flops = 0;
  double bytes = 0;
  /// For this mix of precisions.
  double peak_flops = 0;
  double peak_bytes = 0;
  WARPTUNE_FIELDS(flops, bytes, peak_flops, peak_bytes)
};

/// Empty if the counters lack the peaks.
std::optional<Roofline> roofline_of(const db::Profile& profile);

/// One sentence.
std::string bottleneck_of(const db::Profile& profile);

/// The usual counters, under plain names.
Facts counter_facts(const Counters& counters);

/// Registers, spills, shared memory and the occupancy that they allow, for each kernel in turn.
Facts resource_facts(const Program& program, const std::vector<Resources>& resources,
                     const Properties& device);

}  // namespace warptune::reports
