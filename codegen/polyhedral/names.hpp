#pragma once

#include <set>

#include "codegen/polyhedral/tree.hpp"

namespace warptune::codegen::polyhedral {

/// `name`, changed if CUDA, OpenCL, isl or our generated code has a use for it.
std::string safe_name(const std::string& name);

/// `safe_name(name)`, numbered if it is in `taken`, to which it is added.
std::string claim_name(const std::string& name, std::set<std::string>& taken);

/// Makes names safe and tells apart variables that are in scope together. Those from outside the
/// region are also told apart from those of other regions, through `taken`.
void assign_names(Region& region, std::set<std::string>& taken);

/// The names that generated code gives to a host loop's iterator, to the point in a parallel
/// dimension, to the bounds of the tile in a dimension, and to a subscript of a copy.
std::string host_name(size_t depth);
std::string point_name(size_t dimension);
std::string first_name(size_t dimension);
std::string last_name(size_t dimension);
std::string subscript_name(size_t dimension);

using Names = std::vector<std::string>;
Names numbered(std::string (*name)(size_t), size_t count);

}  // namespace warptune::codegen::polyhedral
