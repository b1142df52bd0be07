#pragma once

#include <memory>

#include "tuner/device/protocol.hpp"

namespace warptune::tuner::cuda {

/// A CUDA compiler. It needs no driver.
class Compiler {
 public:
  virtual ~Compiler() = default;

  /// Such as "nvrtc 13.0".
  virtual std::string name() const = 0;
  /// `architecture` is a number such as 90.
  virtual bool supports(int architecture) const = 0;
  /// Makes a cubin for a `target` such as "sm_90", or PTX for one such as "compute_90". Throws
  /// VariantError with the compiler's log.
  virtual Compiled compile(const Program& program, const std::string& target) const = 0;
};

/// These throw EnvironmentError if there is none.
std::unique_ptr<Compiler> open_nvrtc(int newest_major);
std::unique_ptr<Compiler> open_nvcc();

/// The full name of nvcc if that is `wanted`, and else of NVRTC. Throws EnvironmentError, with what
/// to install, unless it can compile for `target`, such as "sm_90a".
std::string find_compiler(const std::string& wanted, const std::string& target);

/// The kernels and symbols whose names in the binary the compiler must tell, each once.
std::vector<std::string> names_to_lower(const Program& program);

/// The program's own options, after a standard of C++ if they name none.
std::vector<std::string> options_of(const Program& program);

/// A failed compilation's log without the statistics of `ptxas -v`, which would bury the error.
std::string without_statistics(const std::string& log);

/// Adds what `ptxas -v` says of each kernel, and the parameters and launch bounds that the PTX
/// gives it.
void describe_kernels(Compiled& compiled, const std::string& log, const std::string& ptx);

}  // namespace warptune::tuner::cuda
