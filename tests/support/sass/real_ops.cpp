// Reals of every width, and conversions.

#include <cfenv>
#include <numbers>

#include "tests/support/sass/halves.hpp"
#include "tests/support/sass/step.hpp"

namespace sass {
namespace {

constexpr uint32_t float_nan = 0x7fff'ffff;

/// Gives the host the instruction's rounding. Operands must be read and written in its lifetime.
class Rounding {
 public:
  explicit Rounding(const Instruction& in) {
    if (in.has("RZ") || in.has("TRUNC")) mode_ = FE_TOWARDZERO;
    if (in.has("RM") || in.has("FLOOR")) mode_ = FE_DOWNWARD;
    if (in.has("RP") || in.has("CEIL")) mode_ = FE_UPWARD;
    if (mode_ != FE_TONEAREST) std::fesetround(mode_);
  }
  Rounding(const Rounding&) = delete;
  ~Rounding() {
    if (mode_ != FE_TONEAREST) std::fesetround(FE_TONEAREST);
  }

 private:
  int mode_ = FE_TONEAREST;
};

Words without_subnormals(const Words& bits) {
  return each(
      [&](int lane) { return bits[lane] & 0x7f80'0000 ? bits[lane] : bits[lane] & 0x8000'0000; });
}

double limited(const Instruction& in, double value) {
  if (in.has("SAT")) return value > 0 ? std::min(value, 1.0) : 0;
  return in.has("RELU") && value <= 0 ? 0 : value;
}

template <typename Real>
Lanes<Real> reals(const Step& step, size_t operand, bool flush = false) {
  if constexpr (std::is_same_v<Real, double>) {
    return step.doubles(operand);
  } else {
    const Words bits = step.with_sign(operand, step.bits(operand));
    return std::bit_cast<Lanes<float>>(flush || step.in.has("FTZ") ? without_subnormals(bits)
                                                                   : bits);
  }
}

void put_reals(Step& step, const Lanes<double>& values) {
  step.put_wide(std::bit_cast<Lanes<uint64_t>>(values));
}

void put_reals(Step& step, Lanes<float> values, bool flush = false) {
  if (step.in.has("SAT"))
    values = each([&](int lane) { return static_cast<float>(limited(step.in, values[lane])); });
  const Words bits = each([&](int lane) {
    return std::isnan(values[lane]) ? float_nan : std::bit_cast<uint32_t>(values[lane]);
  });
  step.put(flush || step.in.has("FTZ") ? without_subnormals(bits) : bits);
}

template <typename Real>
void add(Step& step) {
  const Rounding rounding(step.in);
  const auto a = reals<Real>(step, 1), b = reals<Real>(step, 2);
  put_reals(step, each([&](int lane) { return a[lane] + b[lane]; }));
  step.count_flops(1);
}

template <typename Real>
void multiply(Step& step) {
  const Rounding rounding(step.in);
  const auto a = reals<Real>(step, 1), b = reals<Real>(step, 2);
  const double scale = step.in.exponent == 0 ? 1 : std::exp2(step.in.exponent);
  put_reals(step, each([&](int lane) -> Real { return scale * a[lane] * b[lane]; }));
  step.count_flops(1);
}

template <typename Real>
void multiply_add(Step& step) {
  const Rounding rounding(step.in);
  const auto a = reals<Real>(step, 1), b = reals<Real>(step, 2), c = reals<Real>(step, 3);
  put_reals(step, each([&](int lane) { return std::fma(a[lane], b[lane], c[lane]); }));
  step.count_flops(2);
}

template <typename Real>
Mask related(const Step& step, const Lanes<Real>& a, const Lanes<Real>& b) {
  return where([&](int lane) {
    return contains(step.in.relation, a[lane] < b[lane]    ? 0
                                      : a[lane] == b[lane] ? 1
                                      : a[lane] > b[lane]  ? 2
                                                           : 3);
  });
}

/// Whether a minimum or a maximum is `a`. A number beats a NaN, and -0 is less than +0.
bool prefers_first(double a, double b, bool lesser) {
  if (std::isnan(a) || std::isnan(b)) return !std::isnan(a);
  return (a == b ? std::signbit(a) : a < b) == lesser;
}

double extreme(const Step& step, double a, double b, int lane) {
  if (step.in.has("NAN") && std::isunordered(a, b)) return NAN;
  return prefers_first(a, b, contains(step.condition(0), lane)) ? a : b;
}

template <typename Real>
void compare(Step& step) {
  const auto a = reals<Real>(step, 0), b = reals<Real>(step, 1);
  Mask one = related(step, a, b), other = ~one;
  if (step.in.has("MIN") || step.in.has("MAX")) {
    one = where([&](int lane) { return prefers_first(a[lane], b[lane], step.in.has("MIN")); });
    other = where([&](int lane) { return std::isnan(a[lane]) && std::isnan(b[lane]); });
  }
  other = step.joined(other);
  step.put_predicate(0, step.joined(one));
  step.put_predicate(1, other);
}

void compare_to_value(Step& step) {
  const Mask outcome = step.joined(related(step, reals<float>(step, 1), reals<float>(step, 2)));
  const uint32_t truth = step.in.has("BF") ? std::bit_cast<uint32_t>(1.0f) : ~0u;
  step.put(each([&](int lane) { return contains(outcome, lane) ? truth : 0; }));
}

void min_max(Step& step) {
  const auto a = reals<float>(step, 1), b = reals<float>(step, 2);
  put_reals(step, each([&](int lane) {
              return static_cast<float>(extreme(step, a[lane], b[lane], lane));
            }));
}

/// Whether a division needs its slow path, which is right for any operands. A sample never takes
/// it, since the zeros that skipped blocks leave would distort the counts.
void check_division(Step& step) {
  const Words a = step.bits(0), b = step.bits(1);
  step.put_predicate(0, step.grid.sample ? 0 : where([&](int lane) {
                       const int top = static_cast<int>(a[lane] >> 23 & 0xff) - 127,
                                 bottom = static_cast<int>(b[lane] >> 23 & 0xff) - 127;
                       return top <= -103 || top > 127 || std::abs(bottom) >= 125 ||
                              std::abs(top - bottom) >= 125;
                     }));
}

/// The GPU's tables are within a few units in the last place of this.
double approximate(const Instruction& in, double x) {
  if (in.has("RCP") || in.has("RCP64H")) return 1 / x;
  if (in.has("RSQ") || in.has("RSQ64H")) return 1 / std::sqrt(x);
  if (in.has("SQRT")) return std::sqrt(x);
  if (in.has("EX2")) return std::exp2(x);
  if (in.has("LG2")) return std::log2(x);
  if (in.has("SIN")) return std::sin(2 * std::numbers::pi * x);
  if (in.has("COS")) return std::cos(2 * std::numbers::pi * x);
  return std::tanh(x);
}

HalfFormat format_of(const Instruction& in) {
  return half_format(in.has("BF16_V2") || in.has("BF16"));
}

/// One of the two halves of an operand.
Lanes<double> halves(const Step& step, size_t operand, int which, HalfFormat format) {
  const Operand& source = step.in.operands[operand];
  const Words bits = step.bits(operand);
  const int shift = which == 0 ? source.shift : source.half_shift[1];
  const uint16_t clear = source.absolute ? 0x8000 : 0, flip = source.negated ? 0x8000 : 0;
  return each([&](int lane) { return format.widen((bits[lane] >> shift & ~clear) ^ flip); });
}

Lanes<double> read_as(const Step& step, Type type) {
  if (type.bits == 16) return halves(step, 1, 0, half_format(type.kind == 'B'));
  if (type.bits == 64) return step.doubles(1);
  const auto values = reals<float>(step, 1);
  return each([&](int lane) -> double { return values[lane]; });
}

template <typename Value>
void put_as(Step& step, Type type, const Lanes<Value>& values) {
  if (type.bits == 64)
    return put_reals(step, each([&](int lane) -> double { return values[lane]; }));
  if (type.bits == 32)
    return put_reals(step, each([&](int lane) -> float { return values[lane]; }));
  step.put(each(
      [&](int lane) -> uint32_t { return half_format(type.kind == 'B').narrow(values[lane]); }));
}

/// The first real or integer type among the modifiers; else float or int.
Type type_of(const Instruction& in, bool real) {
  const auto found = std::ranges::find(in.types, real, &Type::real);
  return found != in.types.end() ? *found : Type{real ? 'F' : 'S', 32};
}

void special_function(Step& step) {
  const Instruction& in = step.in;
  if (in.has("F16")) {
    const auto x = read_as(step, {'F', 16});
    return put_as(step, {'F', 16}, each([&](int lane) { return approximate(in, x[lane]); }));
  }
  if (in.has("RCP64H") || in.has("RSQ64H")) {
    const Words high = step.with_sign(1, step.bits(1));
    const auto flushed = [](double x) { return std::fpclassify(x) == FP_SUBNORMAL ? x * 0 : x; };
    return step.put(each([&](int lane) -> uint32_t {
      const double x = flushed(std::bit_cast<double>(uint64_t{high[lane]} << 32));
      return std::bit_cast<uint64_t>(flushed(approximate(in, x))) >> 32;
    }));
  }
  const auto x = reals<float>(step, 1, true);
  put_reals(step, each([&](int lane) { return static_cast<float>(approximate(in, x[lane])); }),
            true);
}

void integer_to_real(Step& step) {
  const Rounding rounding(step.in);
  const Type from = type_of(step.in, false), to = type_of(step.in, true);
  if (from.bits == 64) {
    const auto bits = step.wide_bits(1);
    if (from.kind == 'U') return put_as(step, to, bits);
    return put_as(step, to, std::bit_cast<Lanes<int64_t>>(bits));
  }
  const Words bits = step.bits(1);
  const int unused = 32 - from.bits, shift = step.in.operands[1].shift;
  put_as(step, to, each([&](int lane) -> int64_t {
           const uint32_t top = bits[lane] >> shift << unused;
           return from.kind == 'U' ? int64_t{top >> unused} : int32_t(top) >> unused;
         }));
}

/// Saturates. A NaN gives zero, or the top bit alone if either type has 64 bits.
void real_to_integer(Step& step) {
  const Rounding rounding(step.in);
  const Type from = type_of(step.in, true), to = type_of(step.in, false);
  const uint64_t top = uint64_t{1} << (to.bits - 1),
                 greatest = to.kind == 'U' ? 2 * top - 1 : top - 1;
  const double least = to.kind == 'U' ? 0 : -double(top),
               beyond = least + 2.0 * static_cast<double>(top);
  const auto values = read_as(step, from);
  const auto result = each([&](int lane) -> uint64_t {
    if (std::isnan(values[lane])) return from.bits == 64 || to.bits == 64 ? top : 0;
    const double whole = std::max(std::nearbyint(values[lane]), least);
    return whole >= beyond ? greatest : whole < 0 ? uint64_t(int64_t(whole)) : uint64_t(whole);
  });
  if (to.bits == 64) return step.put_wide(result);
  step.put(each([&](int lane) { return static_cast<uint32_t>(result[lane]); }));
}

void real_to_real(Step& step) {
  const Rounding rounding(step.in);
  put_as(step, step.in.types.at(0), read_as(step, step.in.types.at(1)));
}

void round_to_whole(Step& step) {
  const Rounding rounding(step.in);
  const Type type = type_of(step.in, true);
  const auto values = read_as(step, type);
  put_as(step, type, each([&](int lane) { return std::nearbyint(values[lane]); }));
}

/// Writes a pair of halves, given a function from 0 or 1 to the values of that half.
void put_pair(Step& step, auto half) {
  const auto low = half(0), high = half(1);
  const auto narrow = [&](double value) -> uint32_t {
    return format_of(step.in).narrow(limited(step.in, value));
  };
  step.put(each([&](int lane) { return narrow(high[lane]) << 16 | narrow(low[lane]); }));
}

void pack(Step& step) {
  const Rounding rounding(step.in);
  put_pair(step, [&](int which) { return reals<float>(step, 2 - which); });
}

/// `function` takes the lane, and one half of each of up to three sources.
void pairwise(Step& step, int flops, auto function) {
  put_pair(step, [&](int which) {
    const auto source = [&](size_t i) { return halves(step, i, which, format_of(step.in)); };
    const auto a = source(1), b = source(2), c = source(step.in.operands.size() - 1);
    return each([&](int lane) { return function(lane, a[lane], b[lane], c[lane]); });
  });
  step.count_flops(flops);
}

void add_halves(Step& step) {
  if (!step.in.has("F32"))
    return pairwise(step, 2, [](int, double a, double b, double) { return a + b; });
  // This form is how a half becomes a float.
  const auto a = halves(step, 1, 0, half_format(false)), b = halves(step, 2, 0, half_format(false));
  put_reals(step, each([&](int lane) { return static_cast<float>(a[lane] + b[lane]); }));
}

void multiply_halves(Step& step) {
  pairwise(step, 2, [](int, double a, double b, double) { return a * b; });
}

void multiply_add_halves(Step& step) {
  pairwise(step, 4, [](int, double a, double b, double c) { return a * b + c; });
}

void min_max_halves(Step& step) {
  pairwise(step, 0,
           [&](int lane, double a, double b, double) { return extreme(step, a, b, lane); });
}

Mask related_halves(const Step& step, size_t operand, int which) {
  const HalfFormat format = format_of(step.in);
  return step.joined(related(step, halves(step, operand, which, format),
                             halves(step, operand + 1, which, format)));
}

void compare_halves(Step& step) {
  const Mask low = related_halves(step, 0, 0), high = related_halves(step, 0, 1);
  step.put_predicate(0, low);
  step.put_predicate(1, high);
}

void compare_halves_to_value(Step& step) {
  const Mask low = related_halves(step, 1, 0), high = related_halves(step, 1, 1);
  const uint32_t truth = step.in.has("BF") ? format_of(step.in).narrow(1) : 0xffff;
  step.put(each(
      [&](int lane) { return contains(high, lane) * truth << 16 | contains(low, lane) * truth; }));
}

constexpr Opcode opcodes[] = {
    {"FADD", add<float>, Class::fp32, Pipe::fp32, 3, 3, "$rounding FTZ SAT"},
    {"FMUL", multiply<float>, Class::fp32, Pipe::fp32, 3, 3, "$rounding FTZ SAT M2 M4 M8 D2 D4 D8"},
    {"FFMA", multiply_add<float>, Class::fp32, Pipe::fp32, 4, 4, "$rounding FTZ SAT"},
    {"FSETP", compare<float>, Class::alu, Pipe::alu, 2, 2, "$relation $logic FTZ"},
    {"FSET", compare_to_value, Class::alu, Pipe::alu, 3, 3, "$relation $logic FTZ BF"},
    {"FMNMX", min_max, Class::alu, Pipe::alu, 3, 3, "FTZ NAN"},
    {"FCHK", check_division, Class::other, Pipe::special, 2, 2},
    {"DADD", add<double>, Class::fp64, Pipe::fp64, 3, 3, "$rounding"},
    {"DMUL", multiply<double>, Class::fp64, Pipe::fp64, 3, 3, "$rounding"},
    {"DFMA", multiply_add<double>, Class::fp64, Pipe::fp64, 4, 4, "$rounding"},
    {"DSETP", compare<double>, Class::fp64, Pipe::fp64, 2, 2, "$relation $logic MIN MAX"},
    {"MUFU", special_function, Class::other, Pipe::special, 2, 2,
     "RCP RSQ SQRT EX2 LG2 SIN COS TANH RCP64H RSQ64H F16"},
    {"I2F", integer_to_real, Class::other, Pipe::special, 2, 2, "$rounding $integer $real"},
    {"I2FP", integer_to_real, Class::other, Pipe::alu, 2, 2, "RZ F32 S32 U32"},
    {"F2I", real_to_integer, Class::other, Pipe::special, 2, 2, "$whole $integer $real FTZ NTZ"},
    {"F2F", real_to_real, Class::other, Pipe::special, 2, 2, "$rounding $real FTZ"},
    {"FRND", round_to_whole, Class::other, Pipe::special, 2, 2, "$whole $real FTZ"},
    {"F2FP", pack, Class::other, Pipe::alu, 3, 3, "F16 BF16 F32 PACK_AB RZ RELU"},
    {"HADD2", add_halves, Class::half, Pipe::half, 3, 3, "BF16_V2 F32 SAT"},
    {"HMUL2", multiply_halves, Class::half, Pipe::half, 3, 3, "BF16_V2 SAT"},
    {"HFMA2", multiply_add_halves, Class::half, Pipe::half, 4, 4, "BF16_V2 MMA SAT RELU"},
    {"HMNMX2", min_max_halves, Class::half, Pipe::alu, 3, 3, "BF16_V2 NAN"},
    {"HSETP2", compare_halves, Class::half, Pipe::half, 2, 2, "BF16_V2 $relation $logic"},
    {"HSET2", compare_halves_to_value, Class::half, Pipe::half, 3, 3,
     "BF16_V2 $relation $logic BF BM"},
};

}  // namespace

std::span<const Opcode> real_opcodes() { return opcodes; }

}  // namespace sass
