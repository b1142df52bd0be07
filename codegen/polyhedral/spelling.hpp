#pragma once

// How a region's function reaches a variable whose name or address it cannot use. The front end
// stores these forms in `Variable::spelling` and `Variable::address`.

#include <string>

#include "codegen/polyhedral/scop.hpp"

namespace warptune::codegen::polyhedral {

/// A global that another declaration hides is reached through a function at file scope, whose name
/// is this and then the global's.
constexpr std::string_view accessor_prefix = "wt_global_";

inline std::string through_accessor(const std::string& name) {
  return "(*" + std::string(accessor_prefix) + name + "())";
}

/// The name in the declaration of a variable that is not a member.
inline std::string declared_name(const Variable& variable) {
  const std::string& spelling = variable.spelling;
  if (!spelling.starts_with('(')) return spelling;
  const size_t begin = spelling.find(accessor_prefix) + accessor_prefix.size();
  return spelling.substr(begin, spelling.find('(', begin) - begin);
}

/// A `register` variable has no address, so a copy of it is passed.
inline std::string address_of_copy(const std::string& spelling) {
  return "(__typeof__(" + spelling + ")[]){" + spelling + "}";
}

inline bool is_passed_as_copy(const Variable& variable) { return variable.address.ends_with('}'); }

}  // namespace warptune::codegen::polyhedral
