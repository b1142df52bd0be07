#include "tuner/worker/pinned_threads.hpp"

#include <unistd.h>

#include <filesystem>
#include <string>

namespace warptune::tuner {

PinnedThreads::PinnedThreads() {
  // They are listed as they were made, so those of one pool get different CPUs.
  int cpu = -1;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    const pid_t thread = std::stoi(task.path().filename());
    cpu_set_t allowed;
    if (thread == gettid() || sched_getaffinity(thread, sizeof allowed, &allowed) != 0) continue;
    before_.emplace_back(thread, allowed);
    do cpu = (cpu + 1) % CPU_SETSIZE;
    while (!CPU_ISSET(cpu, &allowed));
    cpu_set_t one{};
    CPU_SET(cpu, &one);
    sched_setaffinity(thread, sizeof one, &one);
  }
}

PinnedThreads::~PinnedThreads() {
  for (const auto& [thread, allowed] : before_) sched_setaffinity(thread, sizeof allowed, &allowed);
}

}  // namespace warptune::tuner
