#pragma once

#include <memory>
#include <mutex>

#include "core/error.hpp"
#include "core/process.hpp"
#include "tuner/device/protocol.hpp"

namespace warptune::tuner {

/// A worker has met a fault of the machine, and not of a variant.
class WorkerFault : public EnvironmentError {
 public:
  using EnvironmentError::EnvironmentError;
};

/// The tuner's end of one worker. The process starts on demand, and is replaced after a fault, and
/// after many requests, since drivers and compilers leak.
class WorkerProcess {
 public:
  /// A crash or a missed deadline comes back as the reply's status. A fault of the machine is
  /// thrown as WorkerFault. Threads take turns.
  Reply ask(const Request& request, Seconds limit);
  /// Whether `request` would go to a process that is running already.
  bool is_running_for(const Request& request);
  /// The next request gets a new process.
  void retire();

 private:
  void start();
  bool can_serve(const Request& request) const;
  Reply exchange(const Request& request, Seconds limit);

  Descriptor output_ = anonymous_file();
  Descriptor socket_;
  std::unique_ptr<Child> child_;
  std::mutex mutex_;
  /// What the process was first asked for, which it keeps to.
  std::string platform_;
  int served_ = 0;
  bool killed_ = false;
};

}  // namespace warptune::tuner
