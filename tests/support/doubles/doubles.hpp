#pragma once

// What the doubles of NVIDIA's libraries share.

#include <string_view>
#include <utility>

#include "tuner/worker/cuda/nvml_api.hpp"

namespace doubles {

using namespace warptune;
using namespace warptune::tuner::cuda;

/// The code that CUDA_DOUBLE_FAULT plans for `call`, or zero. The variable is CALL:CODE, or
/// CALL:CODE:TEXT for a fault that strikes only where `subject` contains TEXT.
int fault(std::string_view call, std::string_view subject = "");

/// The threads in a block of the latest launch.
double latest_threads();

template <typename T, typename Value>
int give(T* out, Value value) {
  *out = std::move(value);
  return 0;
}

/// Declares an entry of one of the back end's lists, so that its definition must have that type.
#define DECLARE(member, symbol, ...) extern "C" int symbol(__VA_ARGS__);

}  // namespace doubles
