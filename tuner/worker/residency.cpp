#include "tuner/worker/residency.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace warptune::tuner {
namespace {

constexpr size_t guard_bytes = 16384;
constexpr size_t most_datasets = 64;
/// Below this, a transfer takes no longer than a kernel's launch and its results.
constexpr size_t least_inspected_bytes = size_t{4} << 20;
/// A buffer may come with its initial and its expected contents, and some room must be left.
constexpr size_t room_per_byte = 4;

}  // namespace

Buffers& Residency::bind(const Program& program, const Dataset& dataset) {
  const auto found =
      std::ranges::find_if(resident_, [&](const auto& entry) { return entry.first == dataset.id; });
  if (found == resident_.end()) {
    resident_.emplace_front(dataset.id, Buffers{});
  } else {
    resident_.splice(resident_.begin(), resident_, found);
  }
  const auto size = [&](const Buffer& buffer) {
    return static_cast<size_t>(buffer.bytes.evaluate(program.sizes));
  };
  const size_t budget = static_cast<size_t>(device_.platform.memory_bytes) / room_per_byte;
  size_t total = 0;
  for (const Buffer& buffer : program.buffers) total += size(buffer);
  // The memory of a CPU is the host's, so nothing is gained by a copy there.
  const bool roomy = !device_.cpu && total <= budget;
  auto kept = std::next(resident_.begin());
  for (size_t count = 1; kept != resident_.end() && count < most_datasets; ++kept, ++count) {
    for (const auto& [name, buffer] : kept->second) total += buffer.bytes();
    if (total > budget / (device_.cpu ? room_per_byte : 1)) break;
  }
  resident_.erase(kept, resident_.end());

  Buffers& buffers = resident_.front().second;
  std::erase_if(buffers, [&](const auto& held) {
    const auto buffer = std::ranges::find(program.buffers, held.first, &Buffer::name);
    return buffer == program.buffers.end() || !held.second.matches(*buffer, size(*buffer));
  });
  for (const Buffer& buffer : program.buffers) {
    const size_t bytes = size(buffer);
    const bool scratch = buffer.role == Role::scratch;
    const bool inspected = roomy && !scratch && bytes >= least_inspected_bytes &&
                           bytes <= Inspector::most_bytes && bytes % 4 == 0;
    if (inspected && !inspector_) inspector_.emplace(backend_, device_.language);
    try {
      // Guard bands would hide stray reads from a simulator.
      buffers.try_emplace(buffer.name, backend_, buffer, bytes,
                          scratch ? nullptr : &dataset.buffers.at(buffer.name),
                          device_.simulator ? 0 : guard_bytes, inspected ? &*inspector_ : nullptr);
    } catch (const EnvironmentError& error) {
      // How much scratch it takes is the variant's own choice.
      if (!scratch) throw;
      throw VariantError(
          Status::launch_error,
          fmt::format("no memory for its scratch buffer {}: {}", buffer.name, error.what()), true);
    }
  }
  return buffers;
}

}  // namespace warptune::tuner
