#pragma once

#include <cstddef>
#include <functional>

namespace warptune::tuner {

/// Calls `work(lane)` on a thread for each lane until it returns false. After an exception no lane
/// starts more work, and the first exception is rethrown.
void run_lanes(size_t lanes, const std::function<bool(size_t)>& work);

}  // namespace warptune::tuner
