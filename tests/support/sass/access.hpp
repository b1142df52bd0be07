#pragma once

// From a warp's addresses to the bytes behind them, with every check and count on the way.

#include "tests/support/sass/step.hpp"

namespace sass {

enum class Space : uint8_t { global, shared, local, generic };
enum class Intent : uint8_t { read, write, update };

struct Access {
  Space space;
  Intent intent;
  Mask lanes;
  int bytes;
  Lanes<uint64_t> addresses;
  const Lanes<Payload>* data = nullptr;  ///< Of a write.
  Lanes<uint8_t> short_by = {};  ///< Bytes at the end that a read of global memory leaves out.
};

/// The addresses that an operand stands for in that space.
Lanes<uint64_t> addresses(const Step& step, size_t operand, Space space);

/// Sets the step's latency. Throws Fault for a stray or misaligned access, or a race.
Lanes<char*> locate(Step& step, const Access& access);

}  // namespace sass
