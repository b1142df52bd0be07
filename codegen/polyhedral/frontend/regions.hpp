#pragma once

#include "codegen/polyhedral/frontend/agreement.hpp"
#include "codegen/polyhedral/frontend/types.hpp"

namespace warptune::codegen::polyhedral::frontend {

struct Regions {
  std::vector<Region> regions;
  /// What the files need outside the regions, for the code that replaces them.
  std::vector<FileEdit> edits;
};

/// The regions between pragmas or, if `functions` names any, the loop nests of those functions.
/// There is at least one. What is left on the host is told in `notes`.
Regions find_regions(const Unit& unit, const std::vector<std::string>& functions, TypeTable& types,
                     std::vector<std::string>& notes);

}  // namespace warptune::codegen::polyhedral::frontend
