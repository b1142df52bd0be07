#pragma once

#include <functional>

#include "codegen/polyhedral/nest.hpp"
#include "core/dataset.hpp"

namespace warptune::kernels {

namespace polyhedral = codegen::polyhedral;

/// A parsed and analysed C file.
struct Source {
  polyhedral::Scop scop;
  std::vector<polyhedral::Nest> nests;
  std::string hash;
};

/// The contents of variables, by name.
using Contents = std::map<std::string, std::shared_ptr<Mapping>>;

/// What reaches the regions: their sizes, and all their other operands.
struct Inputs {
  Sizes sizes;
  Contents contents;
  /// Tells these inputs from others of the same source.
  std::string id;
};

/// The bytes of an array's buffer; none if its region has no work.
int64_t buffer_bytes(const Source& source, const polyhedral::Nest& nest,
                     const polyhedral::Array& array, const Sizes& sizes);

/// The numbers in one element of `type`.
std::vector<Field> fields_of(const polyhedral::Scop& scop, const polyhedral::Type& type);

/// Reals from 0.25 to 1.25, so that sums do not cancel and quotients stay finite; small integers;
/// and valid indices in the arrays whose values are subscripts.
Inputs seeded_inputs(const Source& source, const Sizes& sizes);

/// `sizes` with the length of each inspected pointer set to what seeded inputs make of it.
Sizes with_seeded_lengths(const Source& source, Sizes sizes);

/// Builds and runs the user's program until each region has been reached once. Without `arrays`,
/// takes only the sizes. An earlier run serves while the files that it read are unchanged; a new
/// one is first announced. Throws InputError, saying why, if that fails.
Inputs captured_inputs(const Source& source, bool arrays,
                       const std::function<void(const std::string&)>& announce);

}  // namespace warptune::kernels
