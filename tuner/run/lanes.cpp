#include "tuner/run/lanes.hpp"

#include <atomic>
#include <thread>

#include "core/process.hpp"

namespace warptune::tuner {

void run_lanes(size_t lanes, const std::function<bool(size_t)>& work) {
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  std::vector<std::jthread> threads;
  threads.reserve(lanes);
  for (size_t lane = 0; lane < lanes; ++lane) {
    threads.emplace_back([&, lane, flag = thread_interrupt_flag()] {
      interrupt_thread_on(flag);
      try {
        while (!failed && work(lane)) throw_if_interrupted();
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
    });
  }
  threads.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace warptune::tuner
