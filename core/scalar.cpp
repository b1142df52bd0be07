#include "core/scalar.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/error.hpp"

namespace warptune {
namespace {

/// A real of under 32 bits, laid out as IEEE 754 would. `e4m3` has no infinity, and only one NaN.
struct Narrow {
  explicit Narrow(Scalar type)
      : fraction_bits(type == Scalar::f16    ? 10
                      : type == Scalar::bf16 ? 7
                      : type == Scalar::e4m3 ? 3
                                             : 2),
        sign(size_of(type) == 2 ? 0x8000 : 0x80),
        bias((sign >> (fraction_bits + 1)) - 1),
        overflow(type == Scalar::e4m3 ? sign - 1 : sign - (1 << fraction_bits)) {}

  double decode(int bits) const {
    const int magnitude = bits & (sign - 1);
    const int exponent = magnitude >> fraction_bits;
    const int steps = magnitude - (std::max(exponent - 1, 0) << fraction_bits);
    double value = std::ldexp(steps, std::max(exponent, 1) - bias - fraction_bits);
    if (magnitude >= overflow)
      value = magnitude == overflow && overflow != sign - 1 ? HUGE_VAL : NAN;
    return (bits & sign) != 0 ? -value : value;
  }

  int encode(double number) const {
    if (std::isnan(number)) return sign - 1;
    const double size = std::min(std::abs(number), std::ldexp(1, bias + 2));
    const int exponent = std::max(size == 0 ? -bias : std::ilogb(size), 1 - bias);
    const auto steps = static_cast<int>(std::nearbyint(std::ldexp(size, fraction_bits - exponent)));
    return std::min(overflow, steps + ((exponent + bias - 1) << fraction_bits)) |
           (std::signbit(number) ? sign : 0);
  }

  int fraction_bits;
  int sign;
  int bias;
  /// The least magnitude that is not finite.
  int overflow;
};

}  // namespace

double load_number(Scalar type, const char* bytes) {
  const double held = with_type(type, [&](auto number) {
    std::memcpy(&number, bytes, sizeof number);
    return static_cast<double>(number);
  });
  return type > Scalar::f64 ? Narrow(type).decode(static_cast<int>(held)) : held;
}

void store_number(Scalar type, double number, char* bytes) {
  if (type > Scalar::f64) number = Narrow(type).encode(number);
  if (type == Scalar::boolean) number = number != 0;
  with_type(type, [&]<typename Held>(Held held) {
    if constexpr (std::is_integral_v<Held>) {
      using Range = std::numeric_limits<Held>;
      if (!(std::trunc(number) >= Range::min() && number < std::ldexp(1, Range::digits)))
        throw InputError("{} does not fit the type {}", number, name_of(type));
    }
    held = static_cast<Held>(number);
    std::memcpy(bytes, &held, sizeof held);
  });
}

}  // namespace warptune
