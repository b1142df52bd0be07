#pragma once

#include <memory>
#include <thread>

#include "tuner/worker/cuda/driver.hpp"

namespace warptune::tuner::cuda {

/// Holds the default stream back while work is queued behind it, so that the device then runs that
/// work without waiting for the host.
class Gate {
 public:
  explicit Gate(const Driver& driver);

  /// Some calls of the driver wait for the device, so the gate opens by itself after a moment.
  void close();
  void open();

 private:
  const Driver& driver_;
  /// In memory that the device can read. The stream waits until it reaches `ticket_`.
  std::shared_ptr<uint32_t> admitted_;
  DevicePointer address_ = 0;
  uint32_t ticket_ = 0;
  /// Opens the gate when it is stopped, or when its time is up.
  std::jthread keeper_;
};

}  // namespace warptune::tuner::cuda
