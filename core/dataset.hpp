#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/scalar.hpp"

namespace warptune {

class Mapping;

/// One number in each element of a buffer. It passes if it is within
/// `absolute + tolerance * (|expected| + floor)`.
struct Field {
  int64_t offset = 0;
  Scalar type = Scalar::u8;
  double tolerance = 0;
  double floor = 0;
  double absolute = 0;
  WARPTUNE_FIELDS(offset, type, tolerance, floor, absolute)
};

/// Of an array's `length` along one axis, the part from `first` to before `last`.
struct Slice {
  int64_t length = 0;
  int64_t first = 0;
  int64_t last = 0;
  WARPTUNE_FIELDS(length, first, last)
};

/// The contents of one buffer, as paths that workers map, so that no array crosses a pipe.
struct BufferData {
  std::string initial;
  /// Empty for an input, which must come back unchanged, and for a result that is not compared.
  std::string expected;
  int64_t element_bytes = 1;
  std::vector<Field> fields;
  /// The elements that are compared, outermost axis first. Empty for all.
  std::vector<Slice> region;
  /// If given, limits on the Euclidean norm of the errors relative to that of the expected numbers,
  /// and on the sum of their magnitudes.
  std::optional<double> norm;
  std::optional<double> total;
  /// An output starts as `initial`, and not as the complement of `expected`.
  bool poisoned = false;
  WARPTUNE_FIELDS(initial, expected, element_bytes, fields, region, norm, total, poisoned)
};

/// The inputs of one problem, and the reference results.
struct Dataset {
  /// Differs between datasets of one process.
  std::string id;
  std::map<std::string, BufferData> buffers;
  /// The bytes of each argument that is passed by value.
  std::map<std::string, std::string> data;
  /// Keeps the paths valid.
  std::vector<std::shared_ptr<Mapping>> storage;
  WARPTUNE_FIELDS(id, buffers, data)
};

/// Describes how `actual` differs from `expected`; empty if it passes. A NaN matches only a NaN.
std::string find_mismatch(const BufferData& layout, std::span<const char> expected,
                          std::span<const char> actual);

/// The median magnitude of the results. One that is smaller by cancellation is judged against it.
double typical_magnitude(const Field& field, size_t stride, std::span<const char> bytes);

/// The number that `field` holds in the element at `element`.
double read_number(const Field& field, const char* element);

}  // namespace warptune
