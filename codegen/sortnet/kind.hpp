#pragma once

#include <optional>

#include "core/scalar.hpp"

namespace warptune::codegen::sortnet {

/// Part of a result's key. Raise it when a config comes to mean other code.
constexpr int64_t generator_version = 2;
/// Of one call. Indices and offsets have 32 bits.
constexpr int64_t max_keys = INT32_MAX;

/// What goes with each key: nothing, a value, or its position in its row.
enum class Payload : unsigned char { none, value, index };
/// One array, rows of one length, or segments between offsets.
enum class Extent : unsigned char { array, rows, ragged };

/// What is to be sorted, whatever the config. Every sort is stable.
struct SortKind {
  Scalar key = Scalar::u32;
  Payload payload = Payload::none;
  Scalar value = Scalar::u32;
  Extent extent = Extent::array;
  bool descending = false;
  /// Each whole slab of the result is left transposed: see `slab_lanes`.
  bool slab_order = false;

  bool paired() const { return payload != Payload::none; }
  /// The unsigned types that keys and values are moved as.
  Scalar key_word() const { return size_of(key) == 4 ? Scalar::u32 : Scalar::u64; }
  Scalar value_word() const { return size_of(value) == 4 ? Scalar::u32 : Scalar::u64; }
  /// An item is what the network compares: a key, and for pairs its first position.
  int64_t item_bytes() const { return size_of(key) * (paired() ? 2 : 1); }

  /// In slab order, item i of a slab is at `i % slab_rows() * slab_lanes + i / slab_rows()`.
  static constexpr int64_t slab_lanes = 32;
  int64_t slab_rows() const { return 64 / item_bytes(); }
};

}  // namespace warptune::codegen::sortnet
