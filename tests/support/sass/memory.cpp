#include "tests/support/sass/memory.hpp"

#include <sys/mman.h>

#include <map>

#include "tests/support/sass/errors.hpp"
#include "tests/support/sass/machine.hpp"

namespace sass {
namespace {

/// Unused room after each allocation, so that an overrun does not land in the next one.
constexpr size_t gap_bytes = 1 << 20;

/// Never destroyed, since programs free memory in their own destructors.
auto& allocations = *new std::map<uint64_t, Allocation>;
size_t total_bytes = 0;
/// Addresses are asked for in rising order, so that freed ones are not used again.
uint64_t next_address = uint64_t{1} << 45;

Allocation& remember(void* start, size_t bytes, Allocation::Kind kind) {
  const auto begin = reinterpret_cast<uint64_t>(start);
  total_bytes += bytes;
  return allocations[begin] = {begin, bytes, kind};
}

}  // namespace

Allocation& allocate(size_t bytes, Allocation::Kind kind) {
  require(bytes <= machine.memory_bytes && total_bytes + bytes <= machine.memory_bytes,
          Error::out_of_memory);
  void* start = mmap(reinterpret_cast<void*>(next_address), bytes + gap_bytes,
                     PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(start != MAP_FAILED, Error::out_of_memory);
  next_address += (bytes / gap_bytes + 2) * gap_bytes;
  return remember(start, bytes, kind);
}

void register_host_memory(void* begin, size_t bytes) {
  require(allocation_at(begin) == nullptr);
  remember(begin, bytes, Allocation::registered);
}

void release(const void* begin) {
  const auto found = allocations.find(reinterpret_cast<uint64_t>(begin));
  require(found != allocations.end());
  const Allocation& allocation = found->second;
  if (allocation.kind != Allocation::registered)
    munmap(allocation.data(), allocation.size + gap_bytes);
  total_bytes -= allocation.size;
  allocations.erase(found);
}

Allocation* allocation_at(uint64_t address) {
  auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) return nullptr;
  Allocation& candidate = (--after)->second;
  return candidate.holds(address, 1) ? &candidate : nullptr;
}

size_t allocated_bytes() { return total_bytes; }

}  // namespace sass
