#pragma once

#include "core/dataset.hpp"
#include "kernels/user/scope.hpp"

namespace warptune::kernels::user {

/// The type of an argument, or of each element of a buffer, as it lies in memory.
struct Element {
  static constexpr int64_t max_bytes = 1 << 20;

  /// One that has no `parts` is a number, or else `opaque` or a `pointer`.
  enum class Kind : unsigned char { number, opaque, pointer };

  int64_t bytes = 0;
  int64_t alignment = 1;
  Scalar scalar = Scalar::u8;
  Kind kind = Kind::number;
  std::vector<Element> parts;
  /// Of a part: where it is in the whole, and for a struct's member its name.
  int64_t offset = 0;
  std::string name;

  /// Each number in it. Opaque bytes and pointers count as integers.
  std::vector<Field> fields() const;
};

/// Nothing if `name` is neither a type that C, CUDA, OpenCL or NumPy have, nor one of the file's
/// structs. `T[4]` is an array, and `Tx4` a vector.
std::optional<Element> find_element(const std::string& name, const Scope& scope);

/// For a name that a user has typed: throws InputError if it is unknown or ambiguous.
Element element_named(const Text& name, const Scope& scope);

/// The parts of an element with what a term gives each. One value fills all of them.
std::vector<std::pair<Element, Expr>> leaves_of(const Element& element, const Term& value);

/// Writes a number exactly, or throws InputError.
void store_value(Scalar type, const Value& value, char* bytes);

}  // namespace warptune::kernels::user
