#pragma once

#include <list>

#include "tuner/worker/guarded_buffer.hpp"

namespace warptune::tuner {

using Buffers = std::map<std::string, GuardedBuffer>;

/// Keeps the buffers of recent datasets on the device, as far as its memory allows.
class Residency {
 public:
  Residency(Backend& backend, const DeviceInfo& device) : backend_(backend), device_(device) {}

  /// The buffers of `program`, valid until the next call.
  Buffers& bind(const Program& program, const Dataset& dataset);

  /// Frees those of the last call.
  void release() { resident_.pop_front(); }

 private:
  Backend& backend_;
  const DeviceInfo& device_;
  std::optional<Inspector> inspector_;
  /// By dataset, the most recent first.
  std::list<std::pair<std::string, Buffers>> resident_;
};

}  // namespace warptune::tuner
