#include "tests/support/sass/model.hpp"

#include <cmath>

#include "tests/support/sass/lanes.hpp"
#include "tests/support/sass/machine.hpp"

namespace sass {
namespace {

double bytes_through_l2 = 0;

/// The bytes that reach DRAM, given the traffic between the multiprocessors and each allocation.
/// A byte is read and written there at most once, and not at all if L2 still holds it.
double dram_bytes(const std::vector<std::pair<Allocation*, Traffic>>& uses) {
  for (const auto& [allocation, traffic] : uses)
    bytes_through_l2 +=
        std::min(static_cast<double>(allocation->size), std::max(traffic.read, traffic.written));
  double bytes = 0, footprint = 0;
  for (const auto& [allocation, traffic] : uses) {
    const auto size = static_cast<double>(allocation->size);
    footprint += std::min(size, std::max(traffic.read, traffic.written));
    if (bytes_through_l2 - allocation->last_use > machine.l2_bytes)
      bytes += std::min(size, traffic.read);
    allocation->last_use = bytes_through_l2;
  }
  if (footprint <= machine.l2_bytes) return bytes;
  for (const auto& [allocation, traffic] : uses)
    bytes += std::min(static_cast<double>(allocation->size), traffic.written);
  return bytes;
}

}  // namespace

/// The greatest of several lower bounds, so all overlap is taken to be perfect.
Estimate estimate(const Launch& launch, const Profile& profile) {
  const Counts& counts = profile.counts;
  const double blocks = static_cast<double>(launch.blocks()), to_grid = blocks / profile.blocks;
  const double busiest = std::ceil(blocks / machine.multiprocessors),
               to_busiest = busiest / profile.blocks;
  std::vector<std::pair<Allocation*, Traffic>> uses;
  for (const auto& [begin, traffic] : profile.traffic) {
    if (Allocation* allocation = allocation_at(begin))
      uses.push_back({allocation, {traffic.read * to_grid, traffic.written * to_grid}});
  }
  const auto us = [&](double cycles) { return cycles * to_busiest / machine.cycles_per_us; };
  const auto pipe_us = [&](double instructions, int lanes) {
    return us(instructions * warp_size / lanes);
  };
  const Estimate bounds[] = {
      {std::max(profile.longest_cycles / machine.cycles_per_us,
                us(profile.cycles / launch.resident_blocks())),
       "latency"},
      {us(counts.instructions / machine.schedulers), "issue"},
      {pipe_us(counts[Pipe::fp32] + counts[Pipe::multiplier], machine.fp32_lanes), "fp32"},
      {pipe_us(std::max(counts[Pipe::alu], counts[Pipe::multiplier]), machine.integer_lanes),
       "alu"},
      {pipe_us(counts[Pipe::fp64], machine.fp64_lanes), "fp64"},
      {pipe_us(counts[Pipe::half], machine.half_lanes), "half"},
      {pipe_us(counts[Pipe::special], machine.special_lanes), "special"},
      {us(counts[Pipe::tensor]), "tensor"},
      {us(counts[Pipe::memory]), "lsu"},
      {std::max(us(counts.l2_bytes / machine.l2_port_bytes),
                counts.l2_bytes * to_grid / machine.l2_bytes_per_us),
       "l2"},
      {dram_bytes(uses) / machine.dram_bytes_per_us, "dram"},
  };
  return std::ranges::max(bounds, {}, &Estimate::us);
}

double transfer_us(Allocation& to, Allocation* from, double bytes) {
  std::vector<std::pair<Allocation*, Traffic>> uses = {{&to, {.written = bytes}}};
  if (from != nullptr) uses.push_back({from, {.read = bytes}});
  return std::max(dram_bytes(uses) / machine.dram_bytes_per_us,
                  static_cast<double>(uses.size()) * bytes / machine.l2_bytes_per_us);
}

}  // namespace sass
