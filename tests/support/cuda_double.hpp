#pragma once

// What the doubles of NVIDIA's libraries share.

#include "core/text.hpp"
#include "tuner/worker/cuda/nvml_api.hpp"

namespace cuda_double {

using namespace warptune;
using namespace warptune::tuner::cuda;

/// The "GPU" draws a watt for each thread of the latest launch's blocks.
inline double watts = 1;

inline std::vector<std::string> planned_fault() {
  const char* fault = std::getenv("CUDA_DOUBLE_FAULT");
  return split(fault == nullptr ? "" : fault, ':');
}

inline int fault(std::string_view call, bool doomed = false) {
  const std::vector<std::string> parts = planned_fault();
  return parts.size() >= 2 && parts[0] == call && (parts.size() == 2 || doomed)
             ? std::stoi(parts[1])
             : 0;
}

template <typename T, typename Value>
int give(T* out, Value value) {
  *out = std::move(value);
  return 0;
}

// NOLINTBEGIN(readability-identifier-naming)
// Each definition must have the type that the back end declares.
#define DECLARE(member, symbol, ...) \
  extern "C" __attribute__((visibility("default"))) int symbol(__VA_ARGS__);
WARPTUNE_DRIVER_API(DECLARE)
WARPTUNE_NVRTC_API(DECLARE)
WARPTUNE_CUPTI_API(DECLARE)
WARPTUNE_NVML_API(DECLARE)

// NOLINTEND(readability-identifier-naming)

}  // namespace cuda_double
