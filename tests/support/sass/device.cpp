#include "tests/support/sass/device.hpp"

#include <cuda.h>

#include <climits>
#include <cstring>
#include <thread>

namespace sass {
namespace {

constexpr size_t sampled_launches = 8;
constexpr size_t longest_queue = 1 << 18;
constexpr std::chrono::seconds longest_hold{3};

bool on_device(const Allocation* allocation) {
  return allocation != nullptr && allocation->kind <= Allocation::managed;
}

void check(Launch& launch) {
  const Kernel& kernel = *launch.kernel;
  const auto& [grid, block] = std::pair(launch.grid, launch.block);
  require(volume(grid) > 0 && grid[0] <= INT_MAX && grid[1] <= 65535 && grid[2] <= 65535);
  require(volume(block) > 0 && volume(block) <= kernel.most_threads && block[2] <= 64);
  require(launch.dynamic_shared_bytes <= kernel.most_dynamic_shared_bytes);
  require(launch.resident_blocks() > 0, Error::out_of_resources);
  require(!launch.cooperative ||
              launch.blocks() <= uint64_t(launch.resident_blocks()) * machine.multiprocessors,
          Error::cooperative_launch_too_large);
  if (volume(launch.cluster) == 0) launch.cluster = kernel.cluster;
  if (volume(launch.cluster) == 0) return;
  require(volume(kernel.cluster) == 0 || launch.cluster == kernel.cluster, Error::invalid_cluster);
  require(volume(launch.cluster) <= (kernel.large_clusters ? 16 : 8), Error::invalid_cluster);
  for (int axis = 0; axis < 3; ++axis)
    require(grid[axis] % launch.cluster[axis] == 0, Error::invalid_cluster);
}

void check_range(const void* begin, size_t bytes, bool must_be_allocated) {
  const Allocation* allocation = allocation_at(begin);
  require(allocation != nullptr ? allocation->holds(reinterpret_cast<uint64_t>(begin), bytes)
                                : begin != nullptr && !must_be_allocated);
}

void perform(const Transfer& transfer) {
  for (size_t row = 0; row < transfer.rows; ++row) {
    char* to = static_cast<char*>(transfer.to) + row * transfer.to_pitch;
    if (transfer.from != nullptr) {
      std::memmove(to, static_cast<const char*>(transfer.from) + row * transfer.from_pitch,
                   transfer.bytes);
    } else {
      std::memset(to, transfer.value, transfer.bytes);
    }
  }
}

/// The queue runs while one thread of the host waits, so only another can still open the gate.
void pass(const Gate& gate) {
  const auto deadline = std::chrono::steady_clock::now() + longest_hold;
  do {
    const auto lead = static_cast<int32_t>(*gate.word - gate.value);
    if (gate.exact ? lead == 0 : lead >= 0) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  } while (std::chrono::steady_clock::now() < deadline);
  throw Fault{
      Error::timeout,
      format("deadlock: the host waits for a stream that waits for the value %u, and finds %u",
             gate.value, *gate.word)};
}

/// For each launch, the place of the one that is run in its stead. The launches of each kernel are
/// cut into a few stretches, and the middle one of a stretch stands for all of it.
std::vector<size_t> representatives(const std::vector<const Launch*>& launches, size_t most) {
  std::map<const Kernel*, std::vector<size_t>> by_kernel;
  for (size_t i = 0; i < launches.size(); ++i) {
    if (launches[i] != nullptr) by_kernel[launches[i]->kernel].push_back(i);
  }
  std::vector<size_t> chosen(launches.size());
  for (const auto& [kernel, places] : by_kernel) {
    const size_t stretches = std::min(places.size(), most);
    for (size_t stretch = 0; stretch < stretches; ++stretch) {
      const size_t begin = stretch * places.size() / stretches,
                   end = (stretch + 1) * places.size() / stretches;
      for (size_t i = begin; i < end; ++i) chosen[places[i]] = places[(begin + end) / 2];
    }
  }
  return chosen;
}

}  // namespace

void* Device::allocate(size_t bytes, Allocation::Kind kind, bool in_stream) {
  require(in_stream || captures_.empty(), Error::not_while_capturing);
  if (bytes == 0) return nullptr;
  const Allocation& allocation = sass::allocate(bytes, kind);
  if (on_device(&allocation)) journal_.add("mallocs", 1);
  if (kind == Allocation::device && !sample_) std::memset(allocation.data(), poison, bytes);
  return allocation.data();
}

void Device::free(void* memory, Stream stream) {
  if (memory == nullptr || capturing(stream)) return;
  drain();
  const bool counted = on_device(allocation_at(memory));
  release(memory);
  if (counted) journal_.add("frees", 1);
}

void Device::launch(Launch launch, void** arguments, Stream stream) {
  check(launch);
  for (const auto& [offset, size] : launch.kernel->parameters) {
    require(arguments != nullptr);
    launch.arguments.resize(std::max(launch.arguments.size(), offset + size));
    std::memcpy(&launch.arguments[offset], *arguments++, size);
  }
  submit(launch, stream, machine.launch_us);
}

void Device::transfer(const Transfer& transfer, Sides sides, Stream stream) {
  if (transfer.bytes == 0 || transfer.rows == 0) return;
  const auto reach = [&](size_t pitch) { return (transfer.rows - 1) * pitch + transfer.bytes; };
  check_range(transfer.to, reach(transfer.to_pitch), sides.to);
  if (transfer.value < 0) check_range(transfer.from, reach(transfer.from_pitch), sides.from);
  submit(transfer, stream, machine.launch_us);
}

void Device::hold(const Gate& gate, Stream stream) {
  check_range(const_cast<const uint32_t*>(gate.word), sizeof *gate.word, true);
  submit(gate, stream, 0);
}

void Device::submit(const Operation& operation, Stream stream, double overhead_us) {
  if (capturing(stream)) return captures_[stream]->push_back(operation);
  queue_.push_back({operation, overhead_us});
  const auto* copy = std::get_if<Transfer>(&operation);
  const bool host_takes_part =
      copy != nullptr && copy->from != nullptr &&
      !(on_device(allocation_at(copy->from)) && on_device(allocation_at(copy->to)));
  if (host_takes_part || queue_.size() >= longest_queue) drain();
}

void Device::synchronise(Stream stream) {
  require(!capturing(stream), Error::not_while_capturing);
  journal_.add("syncs", 1);
  settle();
}

void Device::record(Event& event, Stream stream) {
  event = {.capture = capturing(stream) ? captures_[stream] : nullptr};
  if (!capturing(stream)) submit(Stamp{event.us}, stream, 0);
}

float Device::elapsed_ms(const Event& start, const Event& end) {
  require(*start.us >= 0 && *end.us >= 0, Error::not_ready);
  return static_cast<float>((*end.us - *start.us) / 1000);
}

void Device::await(const Event& event, Stream stream) {
  const auto open = [&](const auto& entry) { return entry.second == event.capture; };
  if (std::ranges::any_of(captures_, open)) captures_[stream] = event.capture;
}

void Device::begin_capture(Stream stream) {
  require(stream != nullptr && stream != CU_STREAM_LEGACY, Error::not_while_capturing);
  require(!capturing(stream), Error::illegal_state);
  captures_[stream] = std::make_shared<Graph>();
}

Graph Device::end_capture(Stream stream) {
  require(capturing(stream), Error::illegal_state);
  const std::shared_ptr<Graph> graph = captures_[stream];
  std::erase_if(captures_, [&](const auto& entry) { return entry.second == graph; });
  return std::move(*graph);
}

void Device::replay(const Graph& graph, Stream stream) {
  for (const Operation& operation : graph)
    submit(operation, stream,
           &operation == graph.data() ? machine.launch_us : machine.graph_node_us);
}

/// Returns its time, or a negative number if it crosses the bus, which is counted but not timed.
double Device::account(const Transfer& transfer) {
  Allocation *to = allocation_at(transfer.to), *from = allocation_at(transfer.from);
  const double bytes = static_cast<double>(transfer.rows * transfer.bytes);
  const double us = on_device(to) ? transfer_us(*to, on_device(from) ? from : nullptr, bytes) : 0;
  if (transfer.from == nullptr) journal_.add("memsets", 1);
  if (transfer.from == nullptr || (on_device(to) && on_device(from))) return us;
  if (on_device(to) || on_device(from))
    journal_.add(on_device(to) ? "bytes_to_device" : "bytes_to_host", bytes);
  return -1;
}

void Device::drain() {
  const std::vector<Queued> queue = std::exchange(queue_, {});
  // No launch stands for one beyond an event, so that the time between two events is their own.
  auto begin = queue.begin();
  for (auto at = begin; at != queue.end(); ++at) {
    if (const auto* stamp = std::get_if<Stamp>(&at->operation)) {
      run_between_events({std::exchange(begin, at + 1), at});
      *stamp->us = clock_us_;
    }
  }
  run_between_events({begin, queue.end()});
}

void Device::run_between_events(std::span<const Queued> work) {
  std::vector<const Launch*> launches;
  for (const Queued& queued : work) launches.push_back(std::get_if<Launch>(&queued.operation));
  const std::vector<size_t> chosen =
      representatives(launches, sample_ ? sampled_launches : launches.size());
  std::map<size_t, Profile> profiles;
  for (size_t i = 0; i < work.size(); ++i) {
    if (const auto* transfer = std::get_if<Transfer>(&work[i].operation)) {
      perform(*transfer);
    } else if (const auto* gate = std::get_if<Gate>(&work[i].operation)) {
      pass(*gate);
    } else if (chosen[i] == i) {
      profiles[i] = run(*launches[i], sample_);
    }
  }
  for (size_t i = 0; i < work.size(); ++i) {
    double us = work[i].overhead_us;
    if (launches[i] != nullptr) {
      const Estimate time = estimate(*launches[i], profiles[chosen[i]]);
      journal_.add(*launches[i], profiles[chosen[i]], time);
      for (const auto& observer : hooks().observers)
        observer(*launches[i], clock_us_ + us, clock_us_ + us + time.us);
      us += time.us;
    } else if (const auto* transfer = std::get_if<Transfer>(&work[i].operation)) {
      const double own_us = account(*transfer);
      us = own_us < 0 ? 0 : us + own_us;
    }
    journal_.add("model_us", us);
    clock_us_ += us;
  }
}

void Device::settle() {
  drain();
  journal_.flush();
}

void Device::mark(const char* label) {
  drain();
  journal_.note("mark", label);
}

void Device::fail(const Fault& fault) {
  failure_ = fault.error;
  queue_.clear();
  journal_.note("fault", fault.message);
}

Device& device() {
  static Device& only = *new Device;  // It outlives the program's own destructors.
  return only;
}

void initialise() {
  static std::once_flag once;
  std::call_once(once, hooks().initialise);
}

int device_attribute(int attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return INT_MAX;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 65535;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY: return 64 << 10;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return 48 << 10;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return machine.shared_bytes - machine.reserved_shared_bytes;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return machine.shared_bytes;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK: return machine.reserved_shared_bytes;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: return machine.registers;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 32 * machine.resident_warps;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return machine.resident_blocks;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return machine.multiprocessors;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return static_cast<int>(machine.cycles_per_us * 1000);
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return machine.l2_bytes;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return hooks().architecture / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return hooks().architecture % 10;
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH: return machine.architecture >= 90;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH: return 1;
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS: return 0;
    default: throw Error::invalid_value;
  }
}

void set_launch_attribute(Launch& launch, int attribute, const void* value) {
  const auto& given = *static_cast<const CUlaunchAttributeValue*>(value);
  if (attribute == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) launch.cooperative = given.cooperative != 0;
  if (attribute == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
    launch.cluster = {given.clusterDim.x, given.clusterDim.y, given.clusterDim.z};
}

void set_kernel_attribute(Kernel& kernel, int attribute, int value) {
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
    require(value >= 0 && kernel.resident_blocks(1, value) > 0);
    kernel.most_dynamic_shared_bytes = value;
  } else if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
    kernel.large_clusters = value != 0;
  } else {
    require(attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
  }
}

}  // namespace sass
