#include "core/dataset.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

namespace warptune {
namespace {

template <typename Number>
Number load(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

template <typename Number>
bool passes(const Field& field, Number expected, Number actual) {
  if (actual == expected) return true;
  if constexpr (std::is_floating_point_v<Number>) {
    if (std::isnan(expected)) return std::isnan(actual);
    return std::isfinite(expected) && std::abs(double{actual} - double{expected}) <=
                                          field.tolerance * (std::abs(expected) + field.floor);
  }
  return false;
}

template <typename Number>
std::string compare_field(const Field& field, size_t stride, std::span<const char> expected,
                          std::span<const char> actual) {
  const size_t count = expected.size() / stride;
  size_t wrong = 0;
  std::string first;
  for (size_t i = 0; i < count; ++i) {
    const size_t at = i * stride + static_cast<size_t>(field.offset);
    const auto want = load<Number>(&expected[at]);
    const auto got = load<Number>(&actual[at]);
    if (passes(field, want, got) || wrong++ > 0) continue;
    first = fmt::format("element {}{} is {}, not {}", i,
                        stride == sizeof want ? "" : fmt::format(" (byte {})", field.offset), got,
                        want);
  }
  return wrong == 0 ? "" : fmt::format("{}; {} of {} differ", first, wrong, count);
}

}  // namespace

std::string find_mismatch(const BufferData& layout, std::span<const char> expected,
                          std::span<const char> actual) {
  if (expected.size() != actual.size()) {
    return fmt::format("has {} bytes, not {}", actual.size(), expected.size());
  }
  if (expected.empty() || std::memcmp(expected.data(), actual.data(), actual.size()) == 0)
    return "";
  for (const Field& field : layout.fields) {
    std::string mismatch = with_type(field.type, [&](auto zero) {
      return compare_field<decltype(zero)>(field, static_cast<size_t>(layout.element_bytes),
                                           expected, actual);
    });
    if (!mismatch.empty()) return mismatch;
  }
  return "";
}

double read_number(const Field& field, const char* element) {
  return with_type(field.type, [&](auto zero) {
    return static_cast<double>(load<decltype(zero)>(element + field.offset));
  });
}

}  // namespace warptune
