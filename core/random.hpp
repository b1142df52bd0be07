#pragma once

#include <cstdint>
#include <random>

namespace warptune {

/// Seeded numbers that are the same with every standard library, whose distributions differ.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}
  uint64_t bits() { return engine_(); }
  /// In [0, bound).
  uint64_t below(uint64_t bound) { return engine_() % bound; }
  /// In [0, 1).
  double fraction() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace warptune
