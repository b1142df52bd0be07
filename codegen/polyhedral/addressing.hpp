#pragma once

// How kernels name the elements of buffers.

#include "codegen/dialect.hpp"
#include "codegen/polyhedral/nest.hpp"

namespace warptune::codegen::polyhedral {

/// A pointer to an array's buffer. Where its rows have a constant length it points at rows.
KernelParameter array_parameter(const Nest& nest, const Array& array, bool writable,
                                const Dialect& dialect);

/// An element of such a pointer.
CText global_element(const Nest& nest, const Array& array, const std::vector<CText>& subscripts,
                     const Dialect& dialect);

CText minus(const CText& text, const Expr& amount);
std::string brackets(const std::vector<std::string>& subscripts);

}  // namespace warptune::codegen::polyhedral
