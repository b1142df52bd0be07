#pragma once

#include "kernels/user/element.hpp"

namespace warptune::kernels::user {

/// The number of elements in a `.npy` or raw file.
int64_t elements_in_file(const Text& file, const Element& element, const Scope& scope);

/// Writes whole elements into the zeroed `bytes`. Empty `contents` are seeded by `name`: reals from
/// 0 to 1, and integers from 0 to 99.
void fill(std::span<char> bytes, const Element& element, const Contents& contents,
          const std::string& name, const Scope& scope);

/// Throws the InputError that `fill` would for a buffer of `bytes`, as far as its first element
/// shows.
void validate_contents(int64_t bytes, const Element& element, const Contents& contents,
                       const Scope& scope);

}  // namespace warptune::kernels::user
