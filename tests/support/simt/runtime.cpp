#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "tests/support/simt/device.hpp"

dim3 threadIdx, blockIdx, blockDim, gridDim;  // NOLINT: CUDA's own globals.

namespace simt {
namespace {

namespace context = boost::context;

constexpr size_t warp_size = 32;
constexpr size_t stack_bytes = size_t{64} << 10;

enum class State : unsigned char {
  ready,
  at_shuffle,
  at_barrier,
  at_cluster_barrier,
  asleep,
  finished
};

struct Thread {
  dim3 index;
  State state = State::ready;
  context::fiber self;
  context::fiber scheduler;
  unsigned long long offered = 0;
  unsigned long long received = 0;
  unsigned mask = 0;
};

Thread* current = nullptr;

void pause(State state) {
  Thread& thread = *current;
  thread.state = state;
  thread.scheduler = std::move(thread.scheduler).resume();
}

std::vector<size_t> random_order(size_t count) {
  static std::mt19937 random(1);
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  return order;
}

/// Until each lane is at a barrier or has finished.
void run_warp(std::span<Thread> lanes) {
  const std::vector<size_t> order = random_order(lanes.size());
  while (true) {
    for (const size_t lane : order) {
      if (lanes[lane].state != State::ready) continue;
      current = &lanes[lane];
      threadIdx = current->index;
      current->self = std::move(current->self).resume();
    }
    const auto shuffling = std::ranges::count(lanes, State::at_shuffle, &Thread::state);
    if (shuffling == 0) return;
    // Our shuffles name every lane, so one that some lanes miss is undefined.
    if (shuffling != warp_size) std::abort();
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
      lanes[lane].received = lanes[(lane ^ lanes[lane].mask) % warp_size].offered;
      lanes[lane].state = State::ready;
    }
  }
}

struct Block {
  dim3 index;
  std::vector<Thread> threads;
};

void start(Block& block, void (*kernel)(void*), void* data) {
  static const context::pooled_fixedsize_stack stacks(stack_bytes);
  block.threads = std::vector<Thread>(size_t{blockDim.x} * blockDim.y * blockDim.z);
  for (unsigned i = 0; Thread & thread : block.threads) {
    thread.index = {i % blockDim.x, i / blockDim.x % blockDim.y, i / blockDim.x / blockDim.y};
    ++i;
    thread.self = context::fiber(std::allocator_arg, context::pooled_fixedsize_stack(stacks),
                                 [&thread, kernel, data](context::fiber&& scheduler) {
                                   thread.scheduler = std::move(scheduler);
                                   kernel(data);
                                   thread.state = State::finished;
                                   return std::move(thread.scheduler);
                                 });
  }
}

/// Returns whether any thread was in that state.
bool release(Block& block, State state) {
  bool any = false;
  for (Thread& thread : block.threads) {
    if (thread.state != state) continue;
    thread.state = State::ready;
    any = true;
  }
  return any;
}

/// Tells each thread at the barrier whether any of them has voted true.
bool pass_barrier(Block& block) {
  const bool any = std::ranges::any_of(block.threads, [](const Thread& thread) {
    return thread.state == State::at_barrier && thread.offered != 0;
  });
  for (Thread& thread : block.threads) thread.received = any ? 1 : 0;
  return release(block, State::at_barrier);
}

/// Returns true if the block waits for other blocks, and false if it has finished.
bool resume(Block& block) {
  const std::span threads(block.threads);
  blockIdx = block.index;
  do {
    for (const size_t warp : random_order((threads.size() + warp_size - 1) / warp_size)) {
      run_warp(threads.subspan(warp * warp_size,
                               std::min(warp_size, threads.size() - warp * warp_size)));
    }
    if (release(block, State::asleep)) return true;
  } while (pass_barrier(block));
  return release(block, State::at_cluster_barrier);
}

struct Recorded {
  dim3 grid;
  dim3 block;
  void (*kernel)(void*);
  std::vector<char> data;
};

using Recording = std::vector<Recorded>;

}  // namespace

void run(dim3 grid, dim3 block, void (*kernel)(void*), void* data) {
  gridDim = grid;
  blockDim = block;
  std::vector<Block> waiting;
  for (const size_t number : random_order(size_t{grid.x} * grid.y * grid.z)) {
    const auto i = static_cast<unsigned>(number);
    start(waiting.emplace_back(Block{{i % grid.x, i / grid.x % grid.y, i / grid.x / grid.y}}),
          kernel, data);
    if (!resume(waiting.back())) waiting.pop_back();
  }
  while (!waiting.empty()) {
    std::vector<Block> still;
    for (const size_t i : random_order(waiting.size())) {
      if (resume(waiting[i])) still.push_back(std::move(waiting[i]));
    }
    waiting = std::move(still);
  }
}

void cluster_barrier() { pause(State::at_cluster_barrier); }

bool barrier(bool vote) {
  current->offered = vote ? 1 : 0;
  pause(State::at_barrier);
  return current->received != 0;
}

void sleep() { pause(State::asleep); }

const size_t* parameter_sizes = nullptr;

void* new_recording(const void* original) {
  return original == nullptr ? new Recording
                             : new Recording(*static_cast<const Recording*>(original));
}

void delete_recording(void* recording) { delete static_cast<Recording*>(recording); }

void replay(void* recording) {
  for (Recorded& launch : *static_cast<Recording*>(recording))
    run(launch.grid, launch.block, launch.kernel, launch.data.data());
}

void submit(void* recording, dim3 grid, dim3 block, void (*kernel)(void*), void* data,
            size_t bytes) {
  if (recording == nullptr) return run(grid, block, kernel, data);
  const std::span copied(static_cast<char*>(data), bytes);
  static_cast<Recording*>(recording)->push_back(
      {grid, block, kernel, {copied.begin(), copied.end()}});
}

unsigned long long shuffle_xor(unsigned long long bits, unsigned mask) {
  current->offered = bits;
  current->mask = mask;
  pause(State::at_shuffle);
  return current->received;
}

}  // namespace simt
