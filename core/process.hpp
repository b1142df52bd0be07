#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/files.hpp"

namespace warptune {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Deadline = std::chrono::time_point<Clock, Seconds>;

inline double ms_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

/// From now on SIGINT and SIGTERM make every wait for a child throw Interrupted.
void catch_interrupts();
void throw_if_interrupted();

/// From now on this thread, and the lanes that it starts, are also interrupted while `*flag` is
/// set.
void interrupt_thread_on(const std::atomic<bool>* flag);
const std::atomic<bool>* thread_interrupt_flag();

std::string host_name();

/// Reads a duration such as 90, 90s, 30m, 8h or 1h30m. Throws InputError.
Seconds parse_duration(const std::string& text);

/// From now on children stay in this process's group, and so are killed with it.
void keep_children_in_group();

/// Where a child runs, if not here, and `NAME=value` for each variable that it gets besides ours.
struct Surroundings {
  std::string folder;
  std::vector<std::string> variables;
};

/// A child in a process group of its own, which is killed with this object.
class Child {
 public:
  /// Runs `command` without a shell. `descriptors[i]` becomes its descriptor i; -1 is /dev/null.
  Child(const std::vector<std::string>& command, const std::vector<int>& descriptors,
        const Surroundings& surroundings = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// The wait status, or nothing if the child is still running at `deadline`.
  std::optional<int> wait_until(Deadline deadline);

 private:
  pid_t pid_ = -1;
  std::optional<int> status_;
};

/// Such as "exited with status 1" or "was killed by SIGSEGV".
std::string describe_exit(int wait_status);

struct Completed {
  /// The exit status, or -1 after a signal or the time limit.
  int status = -1;
  std::string ending;
  std::string out;
  std::string err;
};

/// Runs `command` to its end and collects what it prints.
Completed run_command(const std::vector<std::string>& command, Seconds limit,
                      const Surroundings& surroundings = {});

}  // namespace warptune
