#pragma once

#include "kernels/user/code.hpp"
#include "kernels/workload.hpp"

namespace warptune::kernels::user {

struct Answers {
  Dataset dataset;
  Roles roles;
};

/// Runs the reference on a dataset's initial contents, with buffers in these roles, and leaves its
/// results as the expected ones.
using Oracle = std::function<void(const Dataset&, const Roles&)>;

/// Fills the buffers, and finds what they must hold afterwards: from the file's answers, else from
/// the oracle if there is one. `scope` has no config.
Answers make_answers(const Scope& scope, const std::vector<Operand>& operands, const Oracle& oracle,
                     const std::string& id, const Notify& notify);

/// Throws InputError for a mistake in the buffers' contents, answers, tolerances or regions. It
/// takes no memory for the buffers.
void validate_answers(const Scope& scope, const std::vector<Operand>& operands);

}  // namespace warptune::kernels::user
