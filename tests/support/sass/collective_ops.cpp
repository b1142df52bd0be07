// What the lanes of a warp do together: shuffles, votes, reductions and matrix products.

#include "tests/support/sass/halves.hpp"
#include "tests/support/sass/step.hpp"

namespace sass {
namespace {

Words broadcast(uint32_t value) {
  return each([&](int) { return value; });
}

/// The last operand holds a lane that bounds the source, and above it the bits that name a segment.
void shuffle(Step& step) {
  const Instruction& in = step.in;
  const Words values = step.bits(1), amounts = step.bits(2), limits = step.bits(3);
  const bool up = in.has("UP"), down = in.has("DOWN"), butterfly = in.has("BFLY");
  const auto sources = each([&](int lane) {
    const int amount = static_cast<int>(amounts[lane] % warp_size),
              segment = static_cast<int>(limits[lane] >> 8 & 31);
    const int bound = (lane & segment) | static_cast<int>(limits[lane] & 31 & ~segment);
    const int source = up          ? lane - amount
                       : down      ? lane + amount
                       : butterfly ? lane ^ amount
                                   : (lane & segment) | (amount & ~segment);
    return (up ? source >= bound : source <= bound) ? source : -1;
  });
  step.put(each([&](int lane) { return values[sources[lane] >= 0 ? sources[lane] : lane]; }));
  step.put_predicate(0, where([&](int lane) { return sources[lane] >= 0; }));
  step.latency = machine.shared_latency;
}

void vote(Step& step) {
  const Mask ballot = step.test(step.in.predicates.at(1)) & step.lanes;
  const bool all = ballot == step.lanes, any = ballot != 0;
  if (!step.in.operands.empty()) step.put(broadcast(ballot));
  step.put_predicate(0, (step.in.has("ALL")   ? all
                         : step.in.has("ANY") ? any
                                              : all || !any)
                            ? all_lanes
                            : 0);
}

void match(Step& step) {
  const Words low = step.bits(1), high = step.in.has("U64") ? step.bits(1, 1) : Words{};
  const Words peers = each([&](int lane) {
    return step.lanes &
           where([&](int other) { return low[other] == low[lane] && high[other] == high[lane]; });
  });
  const bool agreed = peers[first(step.lanes)] == step.lanes;
  step.put(step.in.has("ANY") || agreed ? peers : Words{});
  if (step.in.outputs > 0) step.put_predicate(0, agreed ? all_lanes : 0);
}

void reduce(Step& step) {
  const Instruction& in = step.in;
  const uint32_t bias = in.has("S32") ? 0x8000'0000 : 0;
  const auto combine = [&](uint32_t a, uint32_t b) {
    if (in.has("MIN")) return std::min(a ^ bias, b ^ bias) ^ bias;
    if (in.has("MAX")) return std::max(a ^ bias, b ^ bias) ^ bias;
    return in.has("SUM") ? a + b : in.has("OR") ? a | b : in.has("XOR") ? a ^ b : a & b;
  };
  const Words values = step.bits(1);
  uint32_t result = values[first(step.lanes)];
  for (const int lane : Members{step.lanes & (step.lanes - 1)})
    result = combine(result, values[lane]);
  step.put(broadcast(result));
}

/// How a matrix lies in registers: as units of one register, or of two for doubles.
struct Element {
  int per_unit() const { return bits == 16 ? 2 : 1; }

  /// The `index`th element that each lane holds.
  Lanes<double> read(const Step& step, size_t operand, int index) const {
    const Operand& source = step.in.operands[operand];
    if (bits != 64 && (source.negated || source.absolute)) step.unsupported();
    if (bits == 64) {
      const Words low = step.bits(operand, 2 * index), high = step.bits(operand, 2 * index + 1);
      return std::bit_cast<Lanes<double>>(step.with_sign(
          operand, each([&](int lane) { return uint64_t{high[lane]} << 32 | low[lane]; })));
    }
    const Words words = step.bits(operand, index / per_unit());
    if (bits == 32)
      return each([&](int lane) -> double { return std::bit_cast<float>(words[lane] & kept); });
    return each(
        [&](int lane) { return half_format(brain).widen(words[lane] >> 16 * (index % 2)); });
  }

  int bits;
  bool brain = false;
  uint32_t kept = ~0u;
};

/// D = A B + C, with B of 8 columns, in the layouts of PTX's mma. Sums are formed in double and
/// rounded once, so their last bits differ from a GPU's.
void matrix_product(Step& step, int rows, int depth, Element factor, Element sum,
                    double flops_per_cycle) {
  if (step.lanes != all_lanes) step.unsupported("only part of the warp takes part");
  constexpr int columns = 8;
  const int per_unit = factor.per_unit(), bands = rows / 8;
  // Of the `index`th element of a lane's `unit`th unit along the depth.
  const auto position = [&](int unit, int lane, int index) {
    return (4 * unit + lane % 4) * per_unit + index % per_unit;
  };
  double a[16][16], b[columns][16];
  for (int index = 0; index < rows * depth / warp_size; ++index) {
    const auto values = factor.read(step, 1, index);
    const int unit = index / per_unit;
    for (int lane = 0; lane < warp_size; ++lane)
      a[lane / 4 + 8 * (unit % bands)][position(unit / bands, lane, index)] = values[lane];
  }
  for (int index = 0; index < columns * depth / warp_size; ++index) {
    const auto values = factor.read(step, 2, index);
    for (int lane = 0; lane < warp_size; ++lane)
      b[lane / 4][position(index / per_unit, lane, index)] = values[lane];
  }
  std::array<Lanes<double>, 4> d;
  for (int index = 0; index < 2 * bands; ++index) {
    d[index] = sum.read(step, 3, index);
    for (int lane = 0; lane < warp_size; ++lane) {
      const int row = lane / 4 + 8 * (index / 2), column = lane % 4 * 2 + index % 2;
      for (int k = 0; k < depth; ++k)
        d[index][lane] = std::fma(a[row][k], b[column][k], d[index][lane]);
    }
  }
  for (int index = 0; index < 2 * bands; index += sum.per_unit()) {
    if (sum.bits == 64) {
      step.put_wide(std::bit_cast<Lanes<uint64_t>>(d[index]), 2 * index);
    } else if (sum.bits == 32) {
      step.put(each([&](int lane) {
                 return std::bit_cast<uint32_t>(static_cast<float>(d[index][lane]));
               }),
               index);
    } else {
      const auto narrow = [](double value) -> uint32_t { return half_format(false).narrow(value); };
      step.put(
          each([&](int lane) { return narrow(d[index + 1][lane]) << 16 | narrow(d[index][lane]); }),
          index / 2);
    }
  }
  step.counts().flops += 2 * rows * columns * depth;
  step.counts()[Pipe::tensor] += 2 * rows * columns * depth / flops_per_cycle;
}

void half_product(Step& step) {
  const Instruction& in = step.in;
  const Element factor = in.has("TF32") ? Element{.bits = 32, .kept = 0xffff'e000}
                                        : Element{.bits = 16, .brain = in.has("BF16")};
  matrix_product(step, 16,
                 in.has("1684")   ? 4
                 : in.has("1688") ? 8
                                  : 16,
                 factor, {in.has("F32") ? 32 : 16}, machine.tensor_half_flops * 16.0 / factor.bits);
}

void double_product(Step& step) {
  const Instruction& in = step.in;
  const bool small = in.has("8x8x4") || in.has("884");
  matrix_product(step, small ? 8 : 16,
                 in.has("16x8x16")  ? 16
                 : in.has("16x8x8") ? 8
                                    : 4,
                 {64}, {64}, machine.tensor_double_flops);
}

constexpr Opcode opcodes[] = {
    {"SHFL", shuffle, Class::shuffle, Pipe::memory, 4, 4, "IDX UP DOWN BFLY"},
    {"VOTE VOTEU", vote, Class::alu, Pipe::alu, 0, 1, "ALL ANY EQ"},
    {"MATCH", match, Class::shuffle, Pipe::special, 2, 2, "ALL ANY U64"},
    {"REDUX", reduce, Class::shuffle, Pipe::special, 2, 2, "SUM MIN MAX OR XOR S32"},
    {"HMMA", half_product, Class::tensor, Pipe::none, 4, 4, "16816 1688 1684 F16 F32 BF16 TF32"},
    {"DMMA", double_product, Class::tensor, Pipe::none, 4, 4, "884 8x8x4 16x8x4 16x8x8 16x8x16"},
};

}  // namespace

std::span<const Opcode> collective_opcodes() { return opcodes; }

}  // namespace sass
