#pragma once

#include "tuner/worker/backend.hpp"
#include "tuner/worker/cuda/activity.hpp"
#include "tuner/worker/cuda/gate.hpp"

namespace warptune::tuner::cuda {

/// Times one run at a time, on the default stream. One for each process.
///
/// CUPTI's records give a kernel's own start and end, but tracing widens the gaps between launches.
/// A pair of events disturbs nothing, but adds a constant time of its own. So with CUPTI, a span
/// is timed by events while tracing is off, less that constant.
class Timer {
 public:
  /// Nothing is loaded or allocated before a run is timed, so a mere check needs no CUPTI.
  Timer(const Driver& driver, bool with_cupti) : driver_(driver), with_cupti_(with_cupti) {}

  void start(Timing timing);
  /// To be called after each launch, or after a graph's launch with all of its kernels.
  void note_launches(std::span<const size_t> kernels);
  /// Waits for the device.
  Timeline stop();

 private:
  struct Events {
    explicit Events(const Driver& driver);
    Gate gate;
    std::shared_ptr<void> start;
    std::shared_ptr<void> end;
    double own_ms = 0;
  };

  bool traces() const { return with_cupti_ && timing_ == Timing::each_launch; }
  void calibrate();
  void start_events();
  double stop_events();
  Timeline stop_tracing();

  const Driver& driver_;
  bool with_cupti_;
  std::optional<ActivityLog> log_;
  std::optional<Events> events_;
  Timing timing_ = Timing::none;
  std::vector<size_t> launched_;
};

}  // namespace warptune::tuner::cuda
