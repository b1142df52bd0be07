#pragma once

#include "core/files.hpp"
#include "core/process.hpp"

namespace warptune::kernels {

/// The longest that the user's own code may run.
constexpr Seconds host_run_limit{3600};

/// C files in a temporary folder, built by the host's compiler: `$CC`, or else `cc`.
class HostProgram {
 public:
  /// Starts with the flags that keep C's meaning exactly, which `flags` may override.
  HostProgram(const std::vector<File>& files, const std::vector<std::string>& flags,
              const std::vector<std::string>& libraries = {});

  /// Empty if it was built, and else the compiler's messages.
  const std::string& failure() const { return failure_; }
  std::string path() const { return folder_ / "program"; }
  Completed run(const std::vector<std::string>& arguments) const;

 private:
  TemporaryFolder folder_;
  std::string failure_;
};

/// The compiler's command and version, which results may depend on.
std::string host_compiler_identity();

}  // namespace warptune::kernels
