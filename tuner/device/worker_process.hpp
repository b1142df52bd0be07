#pragma once

#include <memory>

#include "core/process.hpp"
#include "tuner/device/protocol.hpp"

namespace warptune::tuner {

/// The tuner's end of one worker. The process starts on demand, and is replaced after a fault.
class WorkerProcess {
 public:
  /// A crash or a missed deadline comes back as the reply's status. A fault of the machine is
  /// thrown as EnvironmentError.
  Reply ask(const Request& request, Seconds limit);

 private:
  void start();
  Reply exchange(const Request& request, Seconds limit);

  Descriptor output_ = anonymous_file();
  Descriptor socket_;
  std::unique_ptr<Child> child_;
};

}  // namespace warptune::tuner
