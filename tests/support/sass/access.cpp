#include "tests/support/sass/access.hpp"

namespace sass {
namespace {

constexpr int sectors_per_line = 4;
constexpr int bank_count = 32;
/// The top byte of a shared address is the rank of a block in its cluster.
constexpr int rank_shift = 24;
constexpr uint32_t offset_mask = (1 << rank_shift) - 1;

[[noreturn]] void reject(Error error, const Step& step, const Access& access, int lane,
                         const std::string& why) {
  throw Fault{error,
              format("thread %d %s %d bytes at 0x%lx, %s", step.warp.index * warp_size + lane,
                     access.intent == Intent::read ? "reads" : "writes", access.bytes,
                     access.addresses[lane], why.c_str())};
}

/// A sorted set of the addresses of some lanes.
class Distinct {
 public:
  Distinct(const Lanes<uint64_t>& addresses, Mask lanes) {
    for (const int lane : Members{lanes}) values_[size_++] = addresses[lane];
    if (!std::is_sorted(begin(), end())) std::sort(begin(), end());
    coarsen(1);
  }
  /// Divides each by a power of two.
  void coarsen(unsigned unit) {
    for (uint64_t& value : *this) value >>= std::countr_zero(unit);
    size_ = static_cast<int>(std::unique(begin(), end()) - begin());
  }
  uint64_t* begin() { return values_.data(); }
  uint64_t* end() { return values_.data() + size_; }
  int size() const { return size_; }

 private:
  Lanes<uint64_t> values_;
  int size_ = 0;
};

int ceiling(int dividend, int divisor) { return (dividend + divisor - 1) / divisor; }

/// Wide accesses go by half or quarter warps, but loads by twice as many lanes if those come in
/// pairs with one address. A phase takes a wavefront for each word in its busiest bank.
void count_wavefronts(Step& step, const Access& access, Mask lanes) {
  const int unit = std::max(access.bytes, 4), unit_shift = std::countr_zero<unsigned>(unit);
  const int groups = bank_count * 4 / unit;
  const auto paired = [&](int distance) {
    return where([&](int lane) {
             const int other = lane ^ distance;
             return contains(lanes, lane) && contains(lanes, other) &&
                    access.addresses[lane] != access.addresses[other];
           }) == 0;
  };
  const bool doubled = unit > 4 && access.intent == Intent::read && (paired(1) || paired(2));
  const int width = doubled ? 2 * groups : groups;
  const Words slots =
      each([&](int lane) -> uint32_t { return access.addresses[lane] >> unit_shift; });
  int wavefronts = 0;
  for (int start = 0; start < warp_size; start += width) {
    const Mask phase = lanes & (all_lanes >> (warp_size - width) << start);
    std::array<uint8_t, bank_count> depths = {};
    for (Mask rest = phase; rest != 0;) {
      const uint32_t slot = slots[first(rest)];
      rest &= where([&](int lane) { return slots[lane] != slot; });
      ++depths[slot & (groups - 1)];
    }
    wavefronts += std::ranges::max(depths);
    step.counts().ideal_wavefronts += phase != 0;
  }
  step.counts().shared_wavefronts += wavefronts;
  step.counts()[Pipe::memory] += wavefronts;
  step.latency = machine.shared_latency + machine.wavefront_latency * wavefronts;
}

/// Makes the allocation that holds the address the grid's recent one, if there is one.
bool find_allocation(Grid& grid, uint64_t address, int bytes) {
  if (grid.recent.holds(address, bytes)) return true;
  const Allocation* found = allocation_at(address);
  if (found == nullptr) return false;
  grid.recent = *found;
  grid.recent_traffic = &grid.profile.traffic[found->begin];
  return found->holds(address, bytes);
}

/// Writes, atomics and volatile loads always reach L2; other loads only if they miss the block's
/// L1.
void count_sectors(Step& step, const Access& access, Mask lanes) {
  Grid& grid = step.grid;
  Distinct places(access.addresses, lanes);
  const int ideal = ceiling(places.size() * access.bytes, sector_bytes);
  places.coarsen(sector_bytes);
  const bool cached =
      access.intent == Intent::read && !step.in.has("STRONG") && !step.in.has("BYPASS");
  int misses = 0;
  for (const uint64_t sector : places) {
    const uint64_t scrambled =
        (sector / sectors_per_line * 0x9e37'79b9'7f4a'7c15 >> 40) * sectors_per_line;
    uint64_t& entry = grid.l1[(scrambled + sector % sectors_per_line) & (grid.l1.size() - 1)];
    if (cached && std::exchange(entry, sector ^ step.block.l1_tag) == (sector ^ step.block.l1_tag))
      continue;
    ++misses;
    find_allocation(grid, sector * sector_bytes, 1);
    (access.intent == Intent::read ? grid.recent_traffic->read : grid.recent_traffic->written) +=
        sector_bytes;
  }
  Counts& counts = step.counts();
  counts.sectors += places.size();
  counts.ideal_sectors += ideal;
  counts.l2_bytes += misses * sector_bytes;
  places.coarsen(sectors_per_line);
  const int cycles =
      std::max(ceiling(ideal, sectors_per_line), ceiling(places.size(), machine.l1_lines));
  counts[Pipe::memory] += cycles;
  step.latency = (misses > 0 ? machine.l2_latency : machine.l1_latency) + cycles;
}

void locate_global(Step& step, const Access& access, Mask lanes, Lanes<char*>& places) {
  for (const int lane : Members{lanes}) {
    const uint64_t address = access.addresses[lane];
    if (!find_allocation(step.grid, address, access.bytes - access.short_by[lane])) [[unlikely]] {
      const Allocation& near = step.grid.recent;
      reject(Error::illegal_address, step, access, lane,
             format("outside any allocation (the last one used has %zu bytes at 0x%lx)", near.size,
                    near.begin));
    }
    places[lane] = reinterpret_cast<char*>(address);
  }
  step.grid.writes += access.intent == Intent::write;
  count_sectors(step, access, lanes);
}

void locate_shared(Step& step, const Access& access, Mask lanes, Lanes<char*>& places) {
  const uint32_t begin = step.grid.launch.kernel->shared_begin, end = step.block.shared.size();
  for (const int lane : Members{lanes}) {
    const uint32_t address = access.addresses[lane], offset = address & offset_mask;
    const uint32_t rank = access.space == Space::generic ? address >> rank_shift : step.block.rank;
    if (offset < begin || offset + access.bytes > end || rank >= step.block.cluster.size())
        [[unlikely]]
      reject(Error::illegal_address, step, access, lane,
             format("outside shared memory, which is 0x%x to 0x%x", begin, end));
    Block& owner = step.block.cluster[rank];
    places[lane] = &owner.shared[offset];
    if (&owner != &step.block) {
      if (owner.finished())
        reject(Error::illegal_address, step, access, lane, "in a block that has exited");
    } else if (access.intent == Intent::write) {
      const bool same = std::memcmp(places[lane], &(*access.data)[lane], access.bytes) == 0;
      owner.races.write(offset, access.bytes, step.warp.index, step.place(), same);
    } else {  // An atomic conflicts with plain writes alone, as a read does.
      owner.races.read(offset, access.bytes, step.warp.index, step.place());
    }
  }
  count_wavefronts(step, access, lanes);
}

void locate_local(Step& step, const Access& access, Mask lanes, Lanes<char*>& places) {
  const uint32_t size = step.grid.launch.kernel->stack_bytes;
  for (const int lane : Members{lanes}) {
    const uint32_t offset = access.addresses[lane] & offset_mask;
    if (offset + access.bytes > size)
      reject(Error::illegal_address, step, access, lane,
             format("outside its stack of %u bytes", size));
    places[lane] = &step.warp.local[lane * size + offset];
  }
  step.counts()[Pipe::memory] += ceiling(access.bytes, 4);
  step.latency = machine.l1_latency;
}

}  // namespace

Lanes<uint64_t> addresses(const Step& step, size_t operand, Space space) {
  const Operand& source = step.in.operands[operand];
  if (source.kind != Operand::address && source.kind != Operand::constant) step.unsupported();
  const Words& low = step.row(source.index);
  if (space == Space::shared || space == Space::local) {
    const uint32_t base = step.uniform(source.uniform_index) + source.value, scale = source.scale;
    return each([&](int lane) -> uint64_t { return low[lane] * scale + base; });
  }
  const Words& high = step.row(source.narrow ? zero_register : source.index, 1);
  const uint64_t base =
      (uint64_t{step.uniform(source.uniform_index, 1)} << 32 | step.uniform(source.uniform_index)) +
      source.value;
  return each([&](int lane) { return (uint64_t{high[lane]} << 32 | low[lane]) + base; });
}

Lanes<char*> locate(Step& step, const Access& access) {
  const Mask misaligned = access.lanes & where([&](int lane) {
                            return (access.addresses[lane] & (access.bytes - 1)) != 0;
                          });
  if (misaligned != 0)
    reject(Error::misaligned_address, step, access, first(misaligned), "which is misaligned");
  const auto lanes_in = [&](Space space, uint64_t window) -> Mask {
    if (access.space != Space::generic) return access.space == space ? access.lanes : 0;
    return access.lanes &
           where([&](int lane) { return (access.addresses[lane] ^ window) >> 32 == 0; });
  };
  const Mask shared = lanes_in(Space::shared, shared_window),
             local = lanes_in(Space::local, local_window);
  Lanes<char*> places;
  if (shared != 0) locate_shared(step, access, shared, places);
  if (local != 0) locate_local(step, access, local, places);
  if (const Mask global = access.lanes & ~shared & ~local)
    locate_global(step, access, global, places);
  return places;
}

Words Step::constants(const Operand& source, int offset, int bytes) const {
  const std::span<const char> bank = grid.banks.at(source.bank);
  const auto read = [&](int lane) {
    const uint32_t at =
        row(source.index)[lane] + uniform(source.uniform_index) + source.value + offset;
    if (at % bytes != 0)
      throw Fault{Error::misaligned_address, format("the constant at 0x%x is misaligned", at)};
    if (at >= bank.size())
      throw Fault{Error::illegal_address, format("0x%x is outside the constant bank", at)};
    if (source.bank == 0 && at / 4 < grid.known_constants.size() && !grid.known_constants[at / 4])
      unsupported(format("unknown constant of the driver at 0x%x", at));
    uint32_t value = 0;
    std::memcpy(&value, &bank[at], std::min<size_t>(bytes, bank.size() - at));
    return value;
  };
  const uint32_t common = read(first(lanes));
  if (source.index == zero_register) return each([&](int) { return common; });
  return each([&](int lane) { return contains(lanes, lane) ? read(lane) : 0; });
}

}  // namespace sass
