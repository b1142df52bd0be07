#include "reports/occupancy.hpp"

#include <algorithm>

namespace warptune::reports {
namespace {

constexpr int64_t registers_per_grant = 256;
constexpr int64_t registers_per_multiprocessor = 65536;

int64_t round_up(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

int64_t max_resident_blocks(int64_t architecture) {
  static const std::map<int64_t, int64_t> fewer = {{75, 16},  {86, 16},  {87, 16},  {88, 16},
                                                   {89, 24},  {101, 24}, {107, 16}, {110, 24},
                                                   {120, 24}, {121, 24}};
  return fewer.contains(architecture) ? fewer.at(architecture) : 32;
}

/// A multiprocessor's registers are divided among its schedulers, and a warp's all lie with one.
int64_t blocks_by_registers(int64_t per_warp, int64_t warps, const Properties& device) {
  const int64_t granted = round_up(per_warp, registers_per_grant);
  // A launch is refused unless the block would fit with as many warps on each of four schedulers.
  if (granted * round_up(warps, 4) > device.at("registers_per_block")) return 0;
  const int64_t schedulers = device.at("architecture") == 60 ? 2 : 4;
  return registers_per_multiprocessor / schedulers / granted * schedulers / warps;
}

int64_t blocks_by_shared_memory(int64_t bytes, const Properties& device) {
  const int64_t architecture = device.at("architecture");
  // Before sm_70 a block cannot opt in to more than the usual limit.
  if (architecture < 70 && bytes > Limits().shared_bytes) return 0;
  // From sm_80 on, the system takes 1 KiB for each block.
  const int64_t granted = architecture < 80 ? round_up(bytes, 256) : round_up(bytes + 1024, 128);
  return granted == 0 ? INT64_MAX : device.at("shared_bytes_per_multiprocessor") / granted;
}

}  // namespace

std::optional<Occupancy> occupancy_of(const Kernel& kernel, const Resources& used,
                                      const Properties& device) {
  if (!device.contains("threads_per_multiprocessor") || used.registers <= 0) return std::nullopt;
  const int64_t room = device.at("threads_per_multiprocessor");
  const int64_t warp = device.at("warp_size");
  if (room <= 0 || warp <= 0) return std::nullopt;
  const int64_t threads = round_up(kernel.block[0] * kernel.block[1] * kernel.block[2], warp);
  const auto [blocks, scarcity] = std::min<std::pair<int64_t, Scarcity>>(
      {{room / threads, Scarcity::warps},
       {max_resident_blocks(device.at("architecture")), Scarcity::blocks},
       {blocks_by_registers(used.registers * warp, threads / warp, device), Scarcity::registers},
       {blocks_by_shared_memory(used.shared_bytes + kernel.dynamic_shared_bytes, device),
        Scarcity::shared_memory}});
  return Occupancy{blocks, 100 * blocks * threads / room, scarcity};
}

}  // namespace warptune::reports
