#pragma once

// How a worker and the library that it has CUDA load into a user's program talk to each other.

namespace warptune::tuner::cuda::injection {

constexpr const char* library = "libwarptune-inject.so";

/// A file, to which each process appends `NANOSECONDS NAME` for each kernel, or `!MESSAGE`.
constexpr const char* trace_variable = "WARPTUNE_TRACE";

/// The driver's CUDA version, which that of CUPTI must not exceed.
constexpr const char* driver_variable = "WARPTUNE_DRIVER";

}  // namespace warptune::tuner::cuda::injection
