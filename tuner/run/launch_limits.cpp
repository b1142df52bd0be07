#include "tuner/run/launch_limits.hpp"

#include <fmt/core.h>

#include "reports/occupancy.hpp"

namespace warptune::tuner {
namespace {

constexpr int64_t max_block_depth = 64;
constexpr int64_t max_grid_height = 65535;

std::string excess_of(const Kernel& kernel, const Compiled& compiled, const Properties& device) {
  const auto& [x, y, z] = kernel.block;
  if (z > max_block_depth)
    return fmt::format("its block is {} threads in z, and {} is the limit", z, max_block_depth);
  if (const auto bound = compiled.launch_bounds.find(kernel.name);
      bound != compiled.launch_bounds.end() && x * y * z > bound->second)
    return fmt::format("its block has {} threads, and its __launch_bounds__ allow {}", x * y * z,
                       bound->second);
  const auto used = std::ranges::find(compiled.resources, kernel.name, &Resources::kernel);
  if (used == compiled.resources.end()) return "";
  const auto occupancy = reports::occupancy_of(kernel, *used, device);
  if (!occupancy || occupancy->blocks > 0) return "";
  if (occupancy->limited_by == reports::Scarcity::shared_memory)
    return fmt::format("its {} static and {} dynamic bytes of shared memory exceed a block's {}",
                       used->shared_bytes, kernel.dynamic_shared_bytes, device.at("shared_bytes"));
  return fmt::format(
      "{} threads with {} registers each do not fit a block's {} registers; use a smaller block or "
      "a register limit",
      x * y * z, used->registers, device.at("registers_per_block"));
}

}  // namespace

std::string find_exceeded_limit(const Program& program, const Compiled& compiled,
                                const Properties& device) {
  std::string found;
  const auto note = [&](const Kernel& kernel, const std::string& excess) {
    if (found.empty() && !excess.empty()) found = kernel.name + " cannot be launched: " + excess;
  };
  for (const Kernel& kernel : program.kernels) note(kernel, excess_of(kernel, compiled, device));
  // The generators keep their own grids within the limits.
  if (!program.user) return found;
  for (const Plan* plan : {&program.user->before, &program.plan, &program.user->after}) {
    for_each_dispatch(*plan, program.sizes, [&](const Dispatch& dispatch) {
      const auto& [x, y, z] = dispatch.grid;
      if (std::max(y, z) <= max_grid_height) return;
      note(program.kernels[dispatch.launch->kernel],
           fmt::format("its grid is {} x {} x {} blocks, and {} is the limit in y and z", x, y, z,
                       max_grid_height));
    });
  }
  return found;
}

}  // namespace warptune::tuner
