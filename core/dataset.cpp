#include "core/dataset.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace warptune {
namespace {

constexpr size_t most_samples = 4096;

/// Calls `visit` with the first element and the end of each run of elements in the region.
template <typename Visit>
void for_each_run(std::span<const Slice> region, int64_t base, const Visit& visit) {
  const auto [length, first, last] = region[0];
  if (region.size() == 1) return visit(base * length + first, base * length + last);
  for (int64_t i = first; i < last; ++i) for_each_run(region.subspan(1), base * length + i, visit);
}

/// Sums over all fields, so that the parts of a complex number share one norm.
struct Errors {
  double squares = 0;
  double expected_squares = 0;
  double total = 0;
};

template <typename Number>
bool passes(const Field& field, Number expected, Number actual, Errors& errors) {
  const auto size = std::abs(static_cast<double>(expected));
  if (actual == expected) {
    if (std::isfinite(size)) errors.expected_squares += size * size;
    return true;
  }
  if (std::isnan(size)) return std::isnan(static_cast<double>(actual));
  // Not through double, which cannot tell all 64-bit integers apart.
  using Wide = std::conditional_t<std::is_integral_v<Number>, long double, double>;
  const auto error = static_cast<double>(std::abs(Wide(actual) - Wide(expected)));
  errors = {errors.squares + error * error, errors.expected_squares + size * size,
            errors.total + error};
  return std::isfinite(error) && error <= field.absolute + field.tolerance * (size + field.floor);
}

template <typename Load>
std::string compare_field(const BufferData& layout, const Field& field,
                          std::span<const char> expected, std::span<const char> actual,
                          Errors& errors, const Load& load) {
  const int64_t stride = layout.element_bytes;
  const std::vector<Slice> all = {{0, 0, std::ssize(expected) / stride}};
  int64_t count = 0;
  int64_t wrong = 0;
  std::string first;
  for_each_run(layout.region.empty() ? all : layout.region, 0, [&](int64_t begin, int64_t end) {
    count += end - begin;
    Errors sums = errors;
    for (int64_t i = begin; i < end; ++i) {
      const auto want = load(&expected[i * stride + field.offset]);
      const auto got = load(&actual[i * stride + field.offset]);
      if (passes(field, want, got, sums) || wrong++ > 0) continue;
      first = fmt::format(
          "element {}{} is {}, not {}", i,
          stride == size_of(field.type) ? "" : fmt::format(" (byte {})", field.offset), got, want);
    }
    errors = sums;
  });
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
  Errors errors;
  for (const Field& field : layout.fields) {
    const auto compare = [&](const auto& load) {
      return compare_field(layout, field, expected, actual, errors, load);
    };
    std::string mismatch =
        field.type > Scalar::f64
            ? compare([&](const char* bytes) { return load_number(field.type, bytes); })
            : with_type(field.type, [&]<typename Number>(Number) {
                return compare([](const char* bytes) {
                  Number number;
                  std::memcpy(&number, bytes, sizeof number);
                  return number;
                });
              });
    if (!mismatch.empty()) return mismatch;
  }
  if (layout.norm && errors.squares > *layout.norm * *layout.norm * errors.expected_squares) {
    return fmt::format("the error's norm is {:.3g} of the answer's, over {}",
                       std::sqrt(errors.squares / errors.expected_squares), *layout.norm);
  }
  if (layout.total && errors.total > *layout.total)
    return fmt::format("the errors add up to {:.3g}, over {}", errors.total, *layout.total);
  return "";
}

double typical_magnitude(const Field& field, size_t stride, std::span<const char> bytes) {
  const size_t count = bytes.size() / stride;
  std::vector<double> magnitudes;
  for (size_t i = 0; i < count; i += (count / most_samples) | 1) {
    const double magnitude = std::abs(read_number(field, &bytes[i * stride]));
    if (std::isfinite(magnitude) && magnitude > 0) magnitudes.push_back(magnitude);
  }
  if (magnitudes.empty()) return 0;
  const auto middle = magnitudes.begin() + std::ssize(magnitudes) / 2;
  std::ranges::nth_element(magnitudes, middle);
  return *middle;
}

double read_number(const Field& field, const char* element) {
  return load_number(field.type, element + field.offset);
}

}  // namespace warptune
