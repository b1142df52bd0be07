#pragma once

#include "tuner/worker/backend.hpp"

namespace warptune::tuner {

/// Looks at large buffers on the device, so that they need not cross the bus for each trial. Their
/// sizes must be multiples of four.
class Inspector {
 public:
  static constexpr size_t most_bytes = size_t{8} << 30;

  Inspector(Backend& backend, Language language);

  /// Differs after any change to one word, and after nearly all others.
  std::string checksum(Memory& memory, size_t bytes);
  void write_complement(Memory& target, Memory& source, size_t bytes);

  /// If true, `find_mismatch` would find none. If false, only it can tell.
  bool surely_passes(Memory& actual, Memory& expected, size_t bytes, const BufferData& layout);

 private:
  enum Mode : unsigned char { sum, complement, equal, floats, doubles };

  /// Returns a word from each thread.
  std::string run(Mode mode, Memory& a, Memory& b, size_t bytes, double tolerance = 0,
                  double base = 0);

  std::unique_ptr<Executable> kernel_;
  std::unique_ptr<Memory> results_;
};

}  // namespace warptune::tuner
