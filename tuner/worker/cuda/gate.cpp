#include "tuner/worker/cuda/gate.hpp"

#include <atomic>
#include <condition_variable>

namespace warptune::tuner::cuda {
namespace {

constexpr std::chrono::milliseconds max_hold{20};

}  // namespace

Gate::Gate(const Driver& driver) : driver_(driver) {
  void* memory = nullptr;
  driver.require(driver.allocate_on_host, &memory, sizeof(uint32_t), host_memory::mapped);
  admitted_ = {new (memory) uint32_t(0), driver.free_on_host};
  driver.require(driver.device_address, &address_, memory, 0U);
}

void Gate::close() {
  keeper_ = {};
  // Where the driver cannot hold a stream, the launches run as they come.
  if (driver_.await_value(nullptr, address_, ++ticket_, stream::value_at_least) != 0) return;
  keeper_ = std::jthread([this, ticket = ticket_](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, max_hold, [] { return false; });
    std::atomic_ref<uint32_t>{*admitted_}.store(ticket);
  });
}

void Gate::open() {
  // The keeper would take tens of microseconds to wake, in which the host could launch nothing.
  std::atomic_ref<uint32_t>{*admitted_}.store(ticket_);
  keeper_.request_stop();
}

}  // namespace warptune::tuner::cuda
