#pragma once

#include "kernels/host_program.hpp"
#include "kernels/user/code.hpp"

namespace warptune::kernels::user {

/// The user's reference function, built into a program by the host's compiler.
class CReference {
 public:
  /// `scope` has the reference's config.
  CReference(const Scope& scope, const std::vector<Operand>& operands);

  /// Calls it on the dataset's initial contents, and leaves the results as the expected ones.
  void run(const Dataset& dataset) const;

 private:
  std::string place_;
  std::vector<Argument> arguments_;
  std::map<std::string, int64_t> scratch_bytes_;
  std::optional<HostProgram> program_;
};

}  // namespace warptune::kernels::user
