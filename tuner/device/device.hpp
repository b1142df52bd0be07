#pragma once

#include <functional>

#include "core/cache.hpp"
#include "core/error.hpp"
#include "tuner/device/worker_process.hpp"

namespace warptune::tuner {

/// Every card of a device has been retired.
class DeviceLost : public EnvironmentError {
 public:
  using EnvironmentError::EnvironmentError;
};

/// Compiles, checks and times Programs in worker processes, on one or more cards of one model. Each
/// of `lanes` threads may call it at once, with its own lane number. Lanes share the cards in turn.
///
/// A GPU has one worker that runs kernels, and a compiling worker for each lane; on OpenCL, where
/// each of those holds a context on the card, the lanes share a few. A CPU device does
/// most of its compiling at the first launch, so each lane's worker also runs; there, a measurement
/// waits until no other worker is busy.
///
/// After a fault a card must run a known-good kernel. One that cannot is retired, and its lanes
/// move to the others; with none left, calls throw DeviceLost.
class Device {
 public:
  Device(const DeviceInfo& info, size_t lanes) : Device(std::vector{info}, lanes) {}
  Device(const std::vector<DeviceInfo>& cards, size_t lanes);

  /// The same cards and workers, with another compiler, target, timer or limits.
  Device configured(const std::function<DeviceInfo(const DeviceInfo&)>& configure) const;

  const DeviceInfo& info() const { return infos_[0]; }
  size_t lanes() const;
  size_t cards() const { return infos_.size(); }
  size_t card_of(size_t lane) const;
  /// Why each retired card was retired.
  std::vector<std::string> retirements() const;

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
  /// Collects the usual counters and `metrics`, in a process that times nothing.
  Counted profile(size_t lane, const Program& program, const Compiled& compiled,
                  const Dataset& dataset, CacheState cache, const std::vector<std::string>& metrics,
                  Seconds limit);

  /// What follows runs in new processes.
  void restart();

 private:
  struct Hardware;

  Reply ask(size_t lane, Request request, Seconds limit);
  /// Empty if the card is retired. The caller holds the card.
  std::optional<Reply> run_on(size_t card, WorkerProcess& worker, const Request& request,
                              Seconds limit);

  std::vector<DeviceInfo> infos_;
  ByteCache binaries_;
  std::shared_ptr<Hardware> hardware_;
};

}  // namespace warptune::tuner
