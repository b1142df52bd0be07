#include "tests/support/sass/waiting.hpp"

#include "tests/support/sass/machine.hpp"

namespace sass {
namespace {

Mask runnable(const Warp& warp) {
  return warp.live & ~(warp.converging | warp.syncing | warp.at_barriers | warp.at_cluster_barrier |
                       warp.spinning);
}

/// Those of `lanes` that go on at the lowest address.
Mask earliest(const Warp& warp, Mask lanes) {
  const uint32_t lowest = std::ranges::min(
      each([&](int lane) { return contains(lanes, lane) ? warp.resume[lane] : ~0u; }));
  return lanes & where([&](int lane) { return warp.resume[lane] == lowest; });
}

/// The convergence barrier that a group of lanes at a BSYNC waits for.
Mask& members_of(Warp& warp, const Kernel& kernel, Mask group) {
  return warp.convergence.at(kernel.code[warp.resume[first(group)] - 1].operands[0].index);
}

void release_lanes(Warp& warp, const Kernel& kernel) {
  for (Mask rest = warp.converging; rest != 0;) {
    const Mask group = earliest(warp, rest);
    if ((members_of(warp, kernel, group) & warp.live & ~group) == 0) warp.converging &= ~group;
    rest &= ~group;
  }
  for (Mask rest = warp.syncing; rest != 0;) {
    const uint32_t pc = warp.resume[first(rest)];
    const Mask group = (warp.awaited[first(rest)] & warp.live) | (rest & -rest);
    rest &= ~group;
    if ((group & ~warp.syncing) != 0) continue;
    warp.syncing &= ~group;
    const bool apart = (group & where([&](int lane) { return warp.resume[lane] != pc; })) != 0;
    const std::string& next = kernel.code[pc].text;
    if (apart && kernel.code[pc - 1].has("COLLECTIVE") &&
        (kernel.code[pc].counted_as == Class::shuffle || next.starts_with("VOTE")))
      throw Fault{Error::illegal_instruction,
                  "lanes in different places share a " + next + ", which is not supported"};
  }
}

/// Lets the warps go on together, at the time of the last of them.
void align_clocks(const std::vector<Warp*>& warps) {
  double latest = 0;
  for (const Warp* warp : warps) latest = std::max(latest, warp->clock);
  for (Warp* warp : warps) warp->clock = latest + machine.short_latency;
}

void open_barrier(Block& block, int index) {
  Barrier& barrier = block.barriers[index];
  const auto has_arrived = [&](const Warp& warp) {
    return warp.arrived[index] != 0 && (warp.live & ~warp.arrived[index]) == 0;
  };
  const auto alive =
      std::ranges::count_if(block.warps, [](const Warp& warp) { return warp.live != 0; });
  if (std::ranges::count_if(block.warps, has_arrived) <
      (barrier.expected_warps > 0 ? barrier.expected_warps : alive))
    return;
  std::vector<Warp*> waiting;
  for (Warp& warp : block.warps) {
    if (!has_arrived(warp)) continue;
    if (const Instruction* in = barrier.reduction)
      warp.barrier_result = in->has("POPC")  ? barrier.votes
                            : in->has("AND") ? barrier.votes == barrier.threads
                                             : barrier.votes > 0;
    if ((warp.at_barriers & warp.arrived[index]) != 0) waiting.push_back(&warp);
    warp.at_barriers &= ~std::exchange(warp.arrived[index], 0);
  }
  align_clocks(waiting);
  barrier = {};
  block.races.pass_barrier();
}

void open_cluster_barrier(std::span<Block> cluster) {
  std::vector<Warp*> warps;
  for (Block& block : cluster) {
    for (Warp& warp : block.warps) {
      if ((warp.live & ~warp.arrived_in_cluster) != 0) return;
      if (warp.live != 0) warps.push_back(&warp);
    }
  }
  align_clocks(warps);
  for (Warp* warp : warps) warp->arrived_in_cluster = warp->at_cluster_barrier = 0;
  for (Block& block : cluster) block.races.pass_barrier();
}

}  // namespace

bool choose_lanes(Warp& warp, const Kernel& kernel, bool impatient) {
  release_lanes(warp, kernel);
  if (runnable(warp) == 0 && warp.converging != 0 && (warp.spinning == 0 || impatient)) {
    const Mask group = earliest(warp, warp.converging);
    members_of(warp, kernel, group) &= ~group;
    warp.converging &= ~group;
  }
  if (runnable(warp) == 0) return false;
  warp.active = earliest(warp, runnable(warp));
  const int leader = first(warp.active);
  warp.pc = warp.resume[leader];
  // After this kind of WARPSYNC, groups with different masks run one at a time.
  if (warp.pc > 0 && kernel.code.at(warp.pc - 1).has("EXCLUSIVE"))
    warp.active &= warp.awaited[leader] | 1u << leader;
  return true;
}

void open_barriers(Block& block) {
  for (int index = 0; index < barrier_count; ++index) {
    if (block.barriers[index].threads > 0) open_barrier(block, index);
  }
  open_cluster_barrier(block.cluster);
}

}  // namespace sass
