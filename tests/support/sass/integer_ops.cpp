// Integers, bits, predicates and moves.

#include "tests/support/sass/step.hpp"

namespace sass {
namespace {

/// Flipping this bit lets an unsigned comparison serve for the instruction's type.
uint32_t order_bias(const Instruction& in) { return in.has("U32") ? 0 : 0x8000'0000; }

/// A term of a sum with carries, in which -x is ~x + 1 and so can carry by itself.
Lanes<uint64_t> term(const Operand& source, const Words& raw) {
  const uint32_t flip = source.negated || source.inverted ? ~0u : 0;
  const uint64_t add = source.negated;
  return each([&](int lane) { return (raw[lane] ^ flip) + add; });
}

Lanes<uint64_t> term(const Step& step, size_t operand) {
  return term(step.in.operands[operand], step.bits(operand));
}

/// Adds the carries that come in, and writes the sum and the carries that go out.
void put_sum(Step& step, Lanes<uint64_t> sum) {
  if (step.in.has("X")) {
    const Mask one = step.condition(0), other = step.condition(1);
    sum = each([&](int lane) { return sum[lane] + (one >> lane & 1) + (other >> lane & 1); });
  }
  step.put(each([&](int lane) { return static_cast<uint32_t>(sum[lane]); }));
  for (size_t i = 0; i < step.in.outputs; ++i)
    step.put_predicate(i, where([&](int lane) { return sum[lane] >> 32 > i; }));
}

void move(Step& step) { step.put(step.bits(1)); }

void add_two(Step& step) {
  const Words a = step.integers(1), b = step.integers(2);
  step.put(each([&](int lane) { return a[lane] + b[lane]; }));
}

void add_three(Step& step) {
  const auto a = term(step, 1), b = term(step, 2), c = term(step, 3);
  put_sum(step, each([&](int lane) { return a[lane] + b[lane] + c[lane]; }));
}

void multiply_add(Step& step) {
  const Instruction& in = step.in;
  const Words a = step.integers(1), b = step.integers(2);
  const Mask carry = in.has("X") ? step.condition(0) : 0;
  if (!in.has("WIDE") && !in.has("HI")) {
    if (in.outputs > 0) step.unsupported();
    const Words c = step.integers(3);
    return step.put(
        each([&](int lane) { return a[lane] * b[lane] + c[lane] + (carry >> lane & 1); }));
  }
  const auto product = in.has("U32") ? each([&](int lane) { return uint64_t{a[lane]} * b[lane]; })
                                     : each([&](int lane) -> uint64_t {
                                         return int64_t{int32_t(a[lane])} * int32_t(b[lane]);
                                       });
  const Operand& addend = in.operands[3];
  const uint64_t flip = addend.negated || addend.inverted ? ~uint64_t{0} : 0;
  const Mask plus_one = addend.negated ? all_lanes : carry;
  const auto c = step.wide_bits(3);
  const auto sum =
      each([&](int lane) { return product[lane] + (c[lane] ^ flip) + (plus_one >> lane & 1); });
  if (in.has("WIDE")) {
    step.put_wide(sum);
  } else {
    step.put(each([&](int lane) { return static_cast<uint32_t>(sum[lane] >> 32); }));
  }
  if (in.outputs == 0) return;
  step.put_predicate(0, where([&](int lane) {
                       return sum[lane] < product[lane] ||
                              (sum[lane] == product[lane] && contains(plus_one, lane));
                     }));
}

/// LEA: (a << shift) + b. With HI, the upper word of a shifted pair takes the place of a << shift.
void shift_add(Step& step) {
  const Instruction& in = step.in;
  const int shift = static_cast<int>(in.operands.back().value);
  const Words low = step.bits(1);
  Words shifted = each([&](int lane) { return low[lane] << shift; });
  if (in.has("HI")) {
    const Words high = in.has("SX32")
                           ? each([&](int lane) -> uint32_t { return int32_t(low[lane]) >> 31; })
                           : step.bits(3);
    shifted = each([&](int lane) -> uint32_t {
      return (uint64_t{high[lane]} << 32 | low[lane]) << shift >> 32;
    });
  }
  const auto a = term(in.operands[1], shifted), b = term(step, 2);
  put_sum(step, each([&](int lane) { return a[lane] + b[lane]; }));
}

/// With EX, these are upper words, and the second condition is the outcome for the lower ones.
void compare(Step& step) {
  const uint32_t bias = order_bias(step.in);
  const Words a = step.bits(0), b = step.bits(1);
  const Mask less = where([&](int lane) { return (a[lane] ^ bias) < (b[lane] ^ bias); });
  const Mask equal = where([&](int lane) { return a[lane] == b[lane]; });
  const int relation = step.in.relation;
  const Mask on_equal = step.in.has("EX") ? step.condition(1) : relation & 2 ? all_lanes : 0;
  const Mask outcome =
      (relation & 1 ? less : 0) | (equal & on_equal) | (relation & 4 ? ~less & ~equal : 0);
  const Mask if_so = step.joined(outcome), if_not = step.joined(~outcome);
  step.put_predicate(0, if_so);
  step.put_predicate(1, if_not);
}

uint32_t look_up(uint32_t table, uint32_t a, uint32_t b, uint32_t c) {
  const auto pick = [](uint32_t by, uint32_t set, uint32_t clear) {
    return (by & set) | (~by & clear);
  };
  const auto pair = [&](int row) {
    return pick(c, -(table >> (row + 1) & 1), -(table >> row & 1));
  };
  return pick(a, pick(b, pair(6), pair(4)), pick(b, pair(2), pair(0)));
}

void logic(Step& step) {
  const Words a = step.integers(1), b = step.integers(2), c = step.integers(3);
  const uint32_t table = step.in.operands[4].value;
  const Words result = each([&](int lane) { return look_up(table, a[lane], b[lane], c[lane]); });
  step.put(result);
  if (step.in.outputs == 0) return;
  const Mask set = where([&](int lane) { return result[lane] != 0; });
  step.put_predicate(0, step.in.has("PAND") ? set & step.condition(0) : set | step.condition(0));
}

void predicate_logic(Step& step) {
  const auto& predicates = step.in.predicates;
  const Mask a = step.test(predicates.at(2)), b = step.test(predicates.at(3)),
             c = step.test(predicates.at(4));
  for (const int i : {0, 1}) step.put_predicate(i, look_up(step.in.operands[i].value, a, b, c));
}

void funnel_shift(Step& step) {
  const Instruction& in = step.in;
  const Words low = step.bits(1), amount = step.bits(2), high = step.bits(3);
  const uint32_t width = in.has("U64") || in.has("S64") ? 64 : 32;
  const uint32_t wrap = in.has("W") ? width - 1 : ~0u;
  const bool left = in.has("L"), is_signed = in.has("S32") || in.has("S64");
  const int word = in.has("HI") ? 32 : 0;
  step.put(each([&](int lane) -> uint32_t {
    const uint64_t pair = uint64_t{high[lane]} << 32 | low[lane];
    // Two steps, since a shift by 64 is undefined on the host.
    const uint64_t by = std::min(amount[lane] & wrap, width), one = by / 2, other = by - one;
    if (left) return pair << one << other >> word;
    return (is_signed ? int64_t(pair) >> one >> other : pair >> one >> other) >> word;
  }));
}

void select(Step& step) {
  const Words a = step.with_sign(1, step.bits(1)), b = step.with_sign(2, step.bits(2));
  const Mask chosen = step.condition(0);
  step.put(each([&](int lane) { return contains(chosen, lane) ? a[lane] : b[lane]; }));
}

/// The lesser where the condition holds, and else the greater.
Words extreme(const Step& step, const Words& a, const Words& b) {
  const uint32_t bias = order_bias(step.in), floor = step.in.has("RELU") ? bias : 0;
  const Mask lesser = step.condition(0);
  return each([&](int lane) {
    const uint32_t x = a[lane] ^ bias, y = b[lane] ^ bias;
    return std::max(contains(lesser, lane) ? std::min(x, y) : std::max(x, y), floor) ^ bias;
  });
}

void min_max(Step& step) {
  if (step.in.outputs > 0) step.unsupported();
  const Words result = extreme(step, step.integers(1), step.integers(2));
  step.put(step.in.operands.size() == 4 ? extreme(step, result, step.integers(3)) : result);
}

void add_min_max(Step& step) {
  const Words a = step.integers(1), b = step.integers(2);
  step.put(extreme(step, each([&](int lane) { return a[lane] + b[lane]; }), step.integers(3)));
}

/// For the rarer instructions, which are a plain function of up to three words.
template <uint32_t function(const Instruction&, uint32_t, uint32_t, uint32_t)>
void lanewise(Step& step) {
  const auto source = [&](size_t i) {
    return i < step.in.operands.size() ? step.integers(i) : Words{};
  };
  const Words a = source(1), b = source(2), c = source(3);
  step.put(each([&](int lane) { return function(step.in, a[lane], b[lane], c[lane]); }));
}

uint32_t magnitude(const Instruction&, uint32_t a, uint32_t, uint32_t) {
  return int32_t(a) < 0 ? -a : a;
}

uint32_t population(const Instruction&, uint32_t a, uint32_t, uint32_t) { return std::popcount(a); }

uint32_t distance(const Instruction& in, uint32_t a, uint32_t b, uint32_t c) {
  return ((a ^ order_bias(in)) < (b ^ order_bias(in)) ? b - a : a - b) + c;
}

uint32_t leading_one(const Instruction& in, uint32_t a, uint32_t, uint32_t) {
  if (!in.has("U32") && int32_t(a) < 0) a = ~a;
  return a == 0 ? ~0u : in.has("SH") ? std::countl_zero(a) : 31 - std::countl_zero(a);
}

uint32_t reverse(const Instruction&, uint32_t a, uint32_t, uint32_t) {
  return where([&](int bit) { return contains(a, 31 - bit); });
}

uint32_t clamp_width(const Instruction& in, uint32_t bits) {
  return in.has("W") ? bits % 32 : std::min(bits, 32u);
}

uint32_t bit_mask(const Instruction& in, uint32_t position, uint32_t width, uint32_t) {
  return ((uint64_t{1} << clamp_width(in, width)) - 1) << clamp_width(in, position);
}

uint32_t extend(const Instruction& in, uint32_t a, uint32_t width, uint32_t) {
  const int unused = 32 - static_cast<int>(clamp_width(in, width));
  if (unused == 32) return 0;
  return in.has("U32") ? a << unused >> unused : int32_t(a << unused) >> unused;
}

uint32_t permute(const Instruction&, uint32_t low, uint32_t selectors, uint32_t high) {
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i, selectors >>= 4) {
    const auto byte = static_cast<int8_t>((uint64_t{high} << 32 | low) >> 8 * (selectors & 7));
    result |= uint32_t{uint8_t(selectors & 8 ? byte >> 7 : byte)} << 8 * i;
  }
  return result;
}

uint32_t dot_bytes(const Instruction& in, uint32_t a, uint32_t b, uint32_t sum) {
  const auto widen = [&](int which, uint8_t byte) {
    return in.types.at(which).kind == 'S' ? int8_t(byte) : byte;
  };
  for (int shift = 0; shift < 32; shift += 8) sum += widen(0, a >> shift) * widen(1, b >> shift);
  return sum;
}

std::array<Mask, 8>& predicate_file(Step& step, size_t operand) {
  return step.in.operands[operand].name == "UPR" ? step.warp.uniform_predicates
                                                 : step.warp.predicates;
}

void pack_predicates(Step& step) {
  const auto& file = predicate_file(step, 1);
  const int shift = 8 * step.in.byte;
  Words result = step.bits(2);
  for (const int index : Members{step.bits(3)[0] & 0x7f}) {
    const int bit = index + shift;
    result = each(
        [&](int lane) { return (result[lane] & ~(1u << bit)) | (file[index] >> lane & 1) << bit; });
  }
  step.put(result);
}

void unpack_predicates(Step& step) {
  auto& file = predicate_file(step, 0);
  const Mask lanes = step.in.operands[0].name == "UPR" ? all_lanes : step.lanes;
  const Words source = step.bits(1);
  const int shift = step.in.operands[1].shift;
  for (const int index : Members{step.in.operands.size() > 2 ? step.bits(2)[0] & 0x7f : 0x7f}) {
    const Mask set = where([&](int lane) { return contains(source[lane], index + shift); });
    file[index] = (file[index] & ~lanes) | (set & lanes);
  }
}

constexpr Opcode opcodes[] = {
    {"MOV UMOV R2UR", move, Class::alu, Pipe::alu, 2, 2},
    {"VIADD", add_two, Class::alu, Pipe::multiplier, 3, 3},
    {"IADD3 UIADD3", add_three, Class::alu, Pipe::alu, 4, 4, "X"},
    {"IMAD UIMAD", multiply_add, Class::alu, Pipe::multiplier, 4, 4, "MOV IADD SHL U32 WIDE HI X"},
    {"LEA ULEA", shift_add, Class::alu, Pipe::alu, 4, 5, "HI X SX32"},
    {"ISETP UISETP", compare, Class::alu, Pipe::alu, 2, 2, "$relation $logic U32 EX"},
    {"LOP3 ULOP3", logic, Class::alu, Pipe::alu, 5, 5, "LUT PAND"},
    {"PLOP3 UPLOP3", predicate_logic, Class::alu, Pipe::alu, 2, 2, "LUT"},
    {"SHF USHF", funnel_shift, Class::alu, Pipe::alu, 4, 4, "L R W U32 S32 U64 S64 HI"},
    {"SEL USEL FSEL", select, Class::alu, Pipe::alu, 3, 3},
    {"IMNMX VIMNMX VIMNMX3", min_max, Class::alu, Pipe::alu, 3, 4, "U32 RELU"},
    {"VIADDMNMX", add_min_max, Class::alu, Pipe::alu, 4, 4, "U32 RELU"},
    {"IABS", lanewise<magnitude>, Class::alu, Pipe::alu, 2, 2},
    {"VABSDIFF", lanewise<distance>, Class::alu, Pipe::alu, 4, 4, "U32"},
    {"POPC UPOPC", lanewise<population>, Class::alu, Pipe::special, 2, 2},
    {"FLO UFLO", lanewise<leading_one>, Class::alu, Pipe::special, 2, 2, "U32 SH"},
    {"BREV UBREV", lanewise<reverse>, Class::alu, Pipe::special, 2, 2},
    {"BMSK UBMSK", lanewise<bit_mask>, Class::alu, Pipe::alu, 3, 3, "W"},
    {"SGXT USGXT", lanewise<extend>, Class::alu, Pipe::alu, 3, 3, "U32 W"},
    {"PRMT UPRMT", lanewise<permute>, Class::alu, Pipe::alu, 4, 4},
    {"IDP", lanewise<dot_bytes>, Class::alu, Pipe::multiplier, 4, 4, "4A S8 U8"},
    {"P2R UP2UR", pack_predicates, Class::alu, Pipe::alu, 4, 4, "B1 B2 B3"},
    {"R2P UR2UP", unpack_predicates, Class::alu, Pipe::alu, 2, 3},
};

}  // namespace

std::span<const Opcode> integer_opcodes() { return opcodes; }

}  // namespace sass
