#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/scalar.hpp"

namespace warptune {

class Mapping;

/// One number in each element of a buffer. A real passes if it is within
/// `tolerance * (|expected| + floor)`; an integer must be equal.
struct Field {
  int64_t offset = 0;
  Scalar type = Scalar::u8;
  double tolerance = 0;
  double floor = 0;
  WARPTUNE_FIELDS(offset, type, tolerance, floor)
};

/// The contents of one buffer, as paths that workers map, so that no array crosses a pipe.
struct BufferData {
  std::string initial;
  /// Empty for an input, which must come back unchanged.
  std::string expected;
  int64_t element_bytes = 1;
  std::vector<Field> fields;
  WARPTUNE_FIELDS(initial, expected, element_bytes, fields)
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

/// The number that `field` holds in the element at `element`.
double read_number(const Field& field, const char* element);

}  // namespace warptune
