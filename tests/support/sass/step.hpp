#pragma once

// One instruction being run by one warp, with access to its operands.

#include <cstring>

#include "tests/support/sass/machine.hpp"
#include "tests/support/sass/state.hpp"

namespace sass {

struct Step {
  /// The bits of an operand, or of the `word`th register or constant after it.
  Words bits(size_t operand, int word = 0) const {
    const Operand& source = in.operands[operand];
    if (source.kind == Operand::reg) return row(source.index, word);
    if (source.kind == Operand::constant) return constants(source, 4 * word, 4);
    uint32_t value = 0;
    if (source.kind == Operand::uniform) {
      value = uniform(source.index, word);
    } else if (source.kind == Operand::immediate) {
      value = source.value >> 32 * word;
    } else {
      unsupported();
    }
    return each([&](int) { return value; });
  }

  Lanes<uint64_t> wide_bits(size_t operand) const {
    const Words low = bits(operand), high = bits(operand, 1);
    const int shift = in.operands[operand].real ? 32 : 0;
    return each([&](int lane) { return (uint64_t{high[lane]} << 32 | low[lane]) << shift; });
  }

  /// With `-` and `~` applied.
  Words integers(size_t operand) const {
    const Operand& source = in.operands[operand];
    const uint32_t flip = source.negated || source.inverted ? ~0u : 0, add = source.negated;
    const Words raw = bits(operand);
    return each([&](int lane) { return (raw[lane] ^ flip) + add; });
  }

  /// The bits of a float or a double, with `-` and `|x|` applied.
  template <typename Bits>
  Lanes<Bits> with_sign(size_t operand, const Lanes<Bits>& raw) const {
    constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
    const Bits clear = in.operands[operand].absolute ? sign : 0;
    const Bits flip = in.operands[operand].negated ? sign : 0;
    return each([&](int lane) { return (raw[lane] & ~clear) ^ flip; });
  }

  Lanes<double> doubles(size_t operand) const {
    return std::bit_cast<Lanes<double>>(with_sign(operand, wide_bits(operand)));
  }

  const Words& row(int index, int word = 0) const {
    static constexpr Words zeros = {};
    return index == zero_register ? zeros : warp.registers[index + word];
  }

  uint32_t uniform(int index, int word = 0) const {
    return index == zero_uniform ? 0 : warp.uniforms[index + word];
  }

  Mask test(const Operand& source) const {
    const auto& file =
        source.kind == Operand::predicate ? warp.predicates : warp.uniform_predicates;
    return source.inverted ? ~file[source.index] : file[source.index];
  }

  /// The `index`th predicate after the other operands, or `absent`.
  Mask condition(size_t index, Mask absent = 0) const {
    return in.outputs + index < in.predicates.size() ? test(in.predicates[in.outputs + index])
                                                     : absent;
  }

  /// Joins the outcome of a comparison with the first condition, by AND, OR or XOR.
  Mask joined(Mask outcome) const {
    const Mask other = condition(0, all_lanes);
    return in.has("OR") ? outcome | other : in.has("XOR") ? outcome ^ other : outcome & other;
  }

  /// Writes the first operand, or the `word`th register after it.
  void put(const Words& values, int word = 0) {
    const Operand& target = in.operands[0];
    if (target.kind == Operand::uniform) {
      if (target.index != zero_uniform) warp.uniforms[target.index + word] = values[first(lanes)];
    } else if (target.kind != Operand::reg) {
      unsupported();
    } else if (target.index != zero_register) {
      Words& old = warp.registers[target.index + word];
      const Mask chosen = lanes;
      old = chosen == all_lanes ? values : each([&](int lane) {
        const uint32_t keep = (chosen >> lane & 1) - 1;
        return (old[lane] & keep) | (values[lane] & ~keep);
      });
    }
  }

  void put_wide(const Lanes<uint64_t>& values, int word = 0) {
    put(each([&](int lane) { return static_cast<uint32_t>(values[lane]); }), word);
    put(each([&](int lane) { return static_cast<uint32_t>(values[lane] >> 32); }), word + 1);
  }

  /// Writes the instruction's `index`th predicate.
  void put_predicate(size_t index, Mask values) {
    const Operand& target = in.predicates.at(index);
    if (target.index == true_predicate) return;
    if (target.kind == Operand::uniform_predicate) {
      warp.uniform_predicates[target.index] = contains(values, first(lanes)) ? all_lanes : 0;
    } else {
      warp.predicates[target.index] = (warp.predicates[target.index] & ~lanes) | (values & lanes);
    }
  }

  /// Reads `bytes`, at most 4, at `offset` from a constant operand.
  Words constants(const Operand& source, int offset, int bytes) const;

  void count_flops(int per_lane) { counts().flops += per_lane * std::popcount(lanes); }
  Counts& counts() const { return grid.profile.counts; }
  /// The address of the instruction.
  uint32_t place() const { return (&in - grid.launch.kernel->code.data()) * instruction_bytes; }

  [[noreturn]] static void unsupported(const std::string& what = "unknown form of operands") {
    throw Fault{Error::illegal_instruction, what};
  }

  Grid& grid;
  Block& block;
  Warp& warp;
  const Instruction& in;
  /// The active lanes whose guard holds. Never empty.
  const Mask lanes;
  /// Cycles until the scoreboard that the instruction sets is clear again.
  int latency;
};

/// Completes all but the newest `pending` groups of cp.async copies on the scoreboards in `which`.
void await_copies(Step& step, Mask which, size_t pending);

}  // namespace sass
