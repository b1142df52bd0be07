#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "core/reflect.hpp"

namespace warptune {

WARPTUNE_ENUM(Scalar, boolean, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64, f16, bf16, e4m3,
              e5m2)

/// Calls `function` with a zero of the C++ type that holds `type`; for a real of under 32 bits,
/// the type that holds its bits.
template <typename Function>
auto with_type(Scalar type, Function function) {
  switch (type) {
    case Scalar::i8: return function(int8_t{});
    case Scalar::i16: return function(int16_t{});
    case Scalar::f16:
    case Scalar::bf16:
    case Scalar::u16: return function(uint16_t{});
    case Scalar::i32: return function(int32_t{});
    case Scalar::u32: return function(uint32_t{});
    case Scalar::i64: return function(int64_t{});
    case Scalar::u64: return function(uint64_t{});
    case Scalar::f32: return function(float{});
    case Scalar::f64: return function(double{});
    default: return function(uint8_t{});
  }
}

inline int64_t size_of(Scalar type) {
  return with_type(type, [](auto zero) { return int64_t{sizeof zero}; });
}

inline bool is_real(Scalar type) { return type >= Scalar::f32; }

inline bool is_unsigned(Scalar type) {
  return !is_real(type) &&
         with_type(type, [](auto zero) { return std::is_unsigned_v<decltype(zero)>; });
}

/// How C spells the type that stores it.
inline std::string c_type(Scalar scalar) {
  static const auto names = std::to_array<std::string>(
      {"unsigned char", "signed char", "unsigned char", "short", "unsigned short", "int",
       "unsigned", "long long", "unsigned long long", "float", "double", "unsigned short",
       "unsigned short", "unsigned char", "unsigned char"});
  return names.at(static_cast<size_t>(scalar));
}

/// The number of type `type` at `bytes`.
double load_number(Scalar type, const char* bytes);

/// Rounds to the nearest real, or towards zero to an integer, which must be in range.
void store_number(Scalar type, double number, char* bytes);

/// The bytes of `number` converted to `type`, which is one of C's.
template <typename Number>
std::string bytes_of(Scalar type, Number number) {
  return with_type(type, [&](auto zero) {
    const auto value = static_cast<decltype(zero)>(number);
    return std::string(reinterpret_cast<const char*>(&value), sizeof value);
  });
}

}  // namespace warptune
