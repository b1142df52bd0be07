#pragma once

#include <deque>
#include <mutex>
#include <shared_mutex>

#include "core/cache.hpp"
#include "tuner/device/worker_process.hpp"

namespace warptune::tuner {

/// Compiles, checks and times Programs in worker processes. Each of `lanes` threads may call it at
/// once, with its own lane number.
///
/// A GPU has a compiling worker for each lane and one worker that runs kernels. A CPU device does
/// most of its compiling at the first launch, so each lane's worker also runs; there, a measurement
/// waits until no other worker is busy.
class Device {
 public:
  Device(DeviceInfo info, size_t lanes);

  const DeviceInfo& info() const { return info_; }
  size_t lanes() const { return workers_.size(); }

  /// Binaries are kept on disk, for this run and later ones.
  Reply compile(size_t lane, const Program& program, Seconds limit);
  /// Runs once on poisoned buffers, and compares with the reference.
  Reply check(size_t lane, const Program& program, const Compiled& compiled, const Dataset& dataset,
              Seconds limit);
  /// Runs once, and leaves the results where the dataset has the expected ones.
  Reply record(size_t lane, const Program& program, const Compiled& compiled,
               const Dataset& dataset, Seconds limit);
  Reply measure(size_t lane, const Program& program, const Compiled& compiled,
                const Dataset& dataset, const Sampling& sampling, Seconds limit);

 private:
  Reply ask(size_t lane, const Request& request, Seconds limit);

  DeviceInfo info_;
  ByteCache binaries_;
  std::deque<WorkerProcess> workers_;
  WorkerProcess runner_;
  std::shared_mutex hardware_;
  /// Held while waiting for `hardware_`, so that a stream of compilations cannot starve a timing.
  std::mutex turnstile_;
};

}  // namespace warptune::tuner
