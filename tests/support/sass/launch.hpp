#pragma once

// A launch, running it, and what is counted meanwhile.

#include "tests/support/sass/memory.hpp"
#include "tests/support/sass/module.hpp"

namespace sass {

struct Launch {
  uint64_t blocks() const { return volume(grid); }
  int resident_blocks() const {
    return kernel->resident_blocks(static_cast<int>(volume(block)), dynamic_shared_bytes);
  }

  const Kernel* kernel = nullptr;
  Extent grid = {}, block = {};
  size_t dynamic_shared_bytes = 0;
  bool cooperative = false;
  Extent cluster = {0, 0, 0};        ///< Zeros if there are no clusters.
  std::vector<char> arguments = {};  ///< As they lie in the constant bank.
};

struct Counts {
  double instructions = 0, thread_instructions = 0, flops = 0;
  double shared_wavefronts = 0, ideal_wavefronts = 0, sectors = 0, ideal_sectors = 0, l2_bytes = 0;
  std::array<double, static_cast<int>(Class::count)> by_class = {};
  /// Instructions; but for the pipes of memory and tensors, cycles of a multiprocessor.
  std::array<double, static_cast<int>(Pipe::count)> by_pipe = {};

  double& operator[](Class which) { return by_class[static_cast<int>(which)]; }
  double& operator[](Pipe which) { return by_pipe[static_cast<int>(which)]; }
  double operator[](Pipe which) const { return by_pipe[static_cast<int>(which)]; }
};

inline constexpr std::pair<const char*, double Counts::*> named_counts[] = {
    {"instructions", &Counts::instructions},
    {"thread_instructions", &Counts::thread_instructions},
    {"flops", &Counts::flops},
    {"shared_wavefronts", &Counts::shared_wavefronts},
    {"ideal_wavefronts", &Counts::ideal_wavefronts},
    {"sectors", &Counts::sectors},
    {"ideal_sectors", &Counts::ideal_sectors},
    {"l2_bytes", &Counts::l2_bytes}};

/// Bytes between the multiprocessors and L2.
struct Traffic {
  double read = 0, written = 0;
};

/// Sums over some blocks of a launch.
struct Profile {
  void add(const Profile& other, double weight);

  Counts counts;
  double blocks = 0;
  /// The cycles that each block would take if it never waited for a unit, and the most of those.
  double cycles = 0, longest_cycles = 0;
  /// By the start of the allocation.
  std::map<uint64_t, Traffic> traffic;
  bool capped = false;
};

inline void Profile::add(const Profile& other, double weight) {
  for (const auto& [name, count] : named_counts) counts.*count += weight * other.counts.*count;
  for (size_t i = 0; i < counts.by_class.size(); ++i)
    counts.by_class[i] += weight * other.counts.by_class[i];
  for (size_t i = 0; i < counts.by_pipe.size(); ++i)
    counts.by_pipe[i] += weight * other.counts.by_pipe[i];
  for (const auto& [begin, bytes] : other.traffic) {
    traffic[begin].read += weight * bytes.read;
    traffic[begin].written += weight * bytes.written;
  }
  blocks += weight * other.blocks;
  cycles += weight * other.cycles;
  longest_cycles = std::max(longest_cycles, other.longest_cycles);
  capped |= other.capped;
}

/// Runs every block, or with `sample` a few. Throws Fault.
Profile run(const Launch& launch, bool sample);

}  // namespace sass
