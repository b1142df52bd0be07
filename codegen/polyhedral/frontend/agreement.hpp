#pragma once

// The kernels hold what was parsed, but the program around them is preprocessed again when it is
// built, by another compiler and perhaps with other options. These tests notice a difference.

#include "codegen/polyhedral/frontend/liveness.hpp"

namespace warptune::codegen::polyhedral::frontend {

/// An edit of one of the unit's own files.
struct FileEdit {
  CXFile file = nullptr;
  Edit edit;
};

/// C conditions that hold while each macro and each `#if` that `site` depends on is as it was
/// parsed. Adds what they need elsewhere in the program to `edits`, unless it is there already.
std::vector<std::string> agreement_conditions(const Unit& unit, const Site& site,
                                              std::vector<FileEdit>& edits);

}  // namespace warptune::codegen::polyhedral::frontend
