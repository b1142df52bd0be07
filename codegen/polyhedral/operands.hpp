#pragma once

// How a region's variables reach a function in another file. The region is replaced by a call
//
//     int NAME(void *const *wt_operands);
//
// with the address of each operand, and runs as it was if that returns zero. The drop-in program
// and the program that captures inputs differ only in what that function does.

#include "codegen/polyhedral/nest.hpp"
#include "codegen/writer.hpp"

namespace warptune::codegen::polyhedral {

/// The variables that are passed: the sizes, the data, and the arrays that the host has.
std::vector<int64_t> operands_of(const Nest& nest);

/// The edit of the main file that puts a call of `function` in the region's place.
Edit call_in_place_of(const Nest& nest, const std::string& function);

/// Writes C that declares each size and datum by its name. It may call `wt_decline(reason)`, and
/// return that, if an assumption does not hold or there is no work.
void print_entry(const Nest& nest, Writer& out);

/// An extent of a variable, as the region's own function would write it.
std::string extent_in_source(const Nest& nest, const Node& extent);

/// The expression for an operand's address in such a function.
std::string operand_address(const Nest& nest, int64_t variable);

}  // namespace warptune::codegen::polyhedral
