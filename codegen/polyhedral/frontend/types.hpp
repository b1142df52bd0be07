#pragma once

#include <optional>
#include <unordered_map>

#include "codegen/polyhedral/frontend/cursor.hpp"

namespace warptune::codegen::polyhedral::frontend {

std::optional<Scalar> scalar_of(CXType type);

/// Converts the types that kernels can hold, and collects the structs among them.
class TypeTable {
 public:
  explicit TypeTable(std::vector<Record>& records) : records_(records) {}

  /// `type` without its array dimensions. `user` is blamed if kernels cannot hold it.
  Type element_type(CXType type, Cursor user);
  const Record& record(const Type& type) const { return records_.at(type.record); }
  /// How the user's file can name `type`.
  std::string spelling(const Type& type) const;

 private:
  int64_t add_record(CXType type, Cursor user);

  std::vector<Record>& records_;
  std::unordered_map<Cursor, int64_t, CursorHash, CursorEqual> known_;
};

/// The value of an arithmetic expression that has no effects and reads only constants.
std::optional<Node> constant_value(Cursor expression);

/// The function of math.h or stdlib.h that `name` is a form of, if devices have it.
std::optional<std::string> library_function(std::string name);

}  // namespace warptune::codegen::polyhedral::frontend
