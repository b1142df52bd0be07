#pragma once

#include <span>
#include <vector>

#include "core/scalar.hpp"

namespace warptune::kernels::user {

/// The array in one of NumPy's .npy files.
struct NpyArray {
  /// Empty for records and raw bytes. A complex number counts as two reals.
  std::optional<Scalar> type;
  bool big_endian = false;
  std::span<const char> bytes;
};

/// Nothing if `file` does not start as such a file does. Throws InputError if it is damaged, or
/// cannot be used as it lies.
std::optional<NpyArray> parse_npy(std::span<const char> file);

}  // namespace warptune::kernels::user
