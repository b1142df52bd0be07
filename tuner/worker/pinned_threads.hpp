#pragma once

#include <sched.h>

#include <vector>

namespace warptune::tuner {

/// While it lives, the other threads of this process each keep to one of their CPUs, in turn.
///
/// A CPU device runs a kernel on a pool of threads. Linux may wake them all on one CPU, and leave
/// them there for a short kernel, whose time then differs severalfold from one process to the next.
class PinnedThreads {
 public:
  PinnedThreads();
  ~PinnedThreads();
  PinnedThreads(const PinnedThreads&) = delete;
  PinnedThreads& operator=(const PinnedThreads&) = delete;

 private:
  /// Each thread, and the CPUs that it had.
  std::vector<std::pair<pid_t, cpu_set_t>> before_;
};

}  // namespace warptune::tuner
