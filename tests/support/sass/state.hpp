#pragma once

// The state of a running grid, its blocks and their warps.

#include <deque>
#include <utility>

#include "tests/support/sass/launch.hpp"
#include "tests/support/sass/races.hpp"

namespace sass {

/// Where shared and local memory appear among generic addresses. No allocation can lie there.
constexpr uint64_t shared_window = 0xffff'0001'0000'0000;
constexpr uint64_t local_window = 0xffff'0002'0000'0000;

constexpr int barrier_count = 16;
constexpr int sector_bytes = 32;

/// What one lane moves in one access.
using Payload = std::array<uint32_t, 4>;

struct PendingCopy {
  uint32_t offset;
  int bytes;
  Payload data;
};

/// A group of cp.async copies that have not arrived yet.
struct CopyGroup {
  std::vector<PendingCopy> copies;
  double arrival = 0;
  int scoreboard = no_scoreboard;
};

struct Warp {
  int index = 0;
  std::vector<Words> registers;
  std::array<uint32_t, zero_uniform + 2> uniforms = {};
  std::array<Mask, 8> predicates = {}, uniform_predicates = {};
  std::vector<char> local;

  /// The `active` lanes run together at `pc`. Each other lane goes on at its `resume` later.
  Mask live = 0, active = 0;
  uint32_t pc = 0;
  Words resume = {};

  /// Lanes that wait: at BSYNC, at WARPSYNC, at barriers, and for another warp to change memory.
  Mask converging = 0, syncing = 0, at_barriers = 0, at_cluster_barrier = 0, spinning = 0;
  std::array<Mask, barrier_count> convergence = {}, arrived = {};
  Mask arrived_in_cluster = 0;
  Words awaited = {};
  uint32_t barrier_result = 0;

  /// Hashes of what volatile loads and atomics saw in this turn of a loop, and in the last.
  uint64_t polled = 0, last_polled = 0, polling_turns = 0;

  CopyGroup open_copies;
  std::deque<CopyGroup> committed_copies;

  double clock = 0;
  std::array<double, 8> scoreboards = {};
  uint64_t executed = 0;
};

struct Barrier {
  uint32_t expected_warps = 0;  ///< Zero for all that are alive.
  uint32_t threads = 0, votes = 0;
  const Instruction* reduction = nullptr;
};

struct Block {
  bool finished() const {
    return std::ranges::all_of(warps, [](const Warp& warp) { return warp.live == 0; });
  }

  Extent index = {};
  uint32_t rank = 0;
  std::span<Block> cluster;
  std::vector<Warp> warps;
  std::vector<char> shared;
  std::array<Barrier, barrier_count> barriers = {};
  RaceDetector races;
  /// Marks the entries of Grid::l1 that this block can hit.
  uint64_t l1_tag = 0;
};

struct Grid {
  uint64_t new_l1_tag() { return ++l1_tags << 44; }

  const Launch& launch;
  const bool sample;
  std::array<std::span<const char>, 5> banks = {};
  /// Which words of bank 0, up to the arguments, have been given a value.
  std::vector<bool> known_constants = {};
  Profile profile = {};
  /// A direct-mapped cache of sectors.
  std::vector<uint64_t> l1 = {};
  uint64_t l1_tags = 0;
  /// The allocation that was used last, and its entry in the profile.
  Allocation recent = {};
  Traffic* recent_traffic = nullptr;
  /// How often global memory has been written, and a lane has waited for that.
  uint64_t writes = 0, spins = 0;
};

}  // namespace sass
