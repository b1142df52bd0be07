#pragma once

// What `check` prints.

#include "core/json.hpp"
#include "tuner/run/compile_only.hpp"
#include "tuner/run/tune.hpp"

namespace warptune::cli {

struct CheckReport {
  Json json;
  std::string text;
  bool all_passed = false;
};

CheckReport report_check(const WorkloadId& workload, const tuner::DeviceInfo& device,
                         const tuner::CheckResult& result);

/// The same, with what each variant's kernels use.
CheckReport report_compilation(WorkloadId workload, const tuner::DeviceInfo& device,
                               const tuner::CompileResult& result);

}  // namespace warptune::cli
