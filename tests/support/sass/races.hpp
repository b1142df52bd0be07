#pragma once

// Finds two warps that use one place in a block's shared memory with no barrier in between.

#include <vector>

#include "tests/support/sass/errors.hpp"
#include "tests/support/sass/lanes.hpp"

namespace sass {

class RaceDetector {
 public:
  RaceDetector() = default;
  /// Accesses are told apart in units of `grain` bytes, which is 1 or 4.
  RaceDetector(size_t bytes, int grain) : shift_(grain == 4 ? 2 : 0), cells_(bytes >> shift_) {}

  void pass_barrier() { ++epoch_; }

  /// `place` is the address of the instruction. These throw Fault.
  void read(uint32_t offset, int bytes, int warp, uint32_t place) {
    visit(offset, bytes, [&](Cell& cell) {
      check(cell.writers, warp, offset, "reads", "wrote", cell.written_at);
      if ((cell.readers & ~(1u << warp)) == 0) cell.read_at = place;
      cell.readers |= 1u << warp;
    });
  }

  /// Two warps may write the same value.
  void write(uint32_t offset, int bytes, int warp, uint32_t place, bool same_value) {
    visit(offset, bytes, [&](Cell& cell) {
      check(cell.readers, warp, offset, "writes", "read", cell.read_at);
      if (!same_value) check(cell.writers, warp, offset, "writes", "wrote", cell.written_at);
      cell.writers |= 1u << warp;
      cell.written_at = place;
    });
  }

 private:
  struct Cell {
    uint32_t epoch = 0, read_at = 0, written_at = 0;
    Mask readers = 0, writers = 0;  ///< Sets of warps.
  };

  void visit(uint32_t offset, int bytes, auto action) {
    if (cells_.empty()) return;
    for (uint32_t index = offset >> shift_; index < (offset + bytes) >> shift_; ++index) {
      if (cells_[index].epoch != epoch_) cells_[index] = {epoch_};
      action(cells_[index]);
    }
  }

  static void check(Mask users, int warp, uint32_t offset, const char* does, const char* did,
                    uint32_t place) {
    if (const Mask others = users & ~(1u << warp); others != 0) [[unlikely]] {
      throw Fault{
          Error::launch_failed,
          format("race: warp %d %s shared memory at 0x%x, which warp %d %s at /*%04x*/ with "
                 "no barrier since",
                 warp, does, offset, first(others), did, place)};
    }
  }

  int shift_ = 0;
  std::vector<Cell> cells_;
  uint32_t epoch_ = 0;
};

}  // namespace sass
