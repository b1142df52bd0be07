#pragma once

#include <string>
#include <vector>

#include "core/program.hpp"
#include "core/space.hpp"

namespace warptune::codegen {

struct KernelParameter {
  /// Such as `const float *A`.
  std::string declaration;
  /// The same without the name, for a cast.
  std::string type;
};

struct KernelCode {
  Kernel kernel;
  /// Zero leaves it to the compiler.
  int64_t register_limit = 0;
  std::vector<KernelParameter> parameters;
  std::string body;
};

/// What a generator makes of one config: kernels and a plan for any sizes. Arguments of the plan
/// that are integers have the type `index_t`.
struct Module {
  Language language = Language::cuda;
  std::string title;
  Config config;
  /// Multiplications and additions must not be fused.
  bool strict = false;
  /// Types and functions that the kernels use.
  std::string declarations;
  std::vector<KernelCode> kernels;
  std::vector<Buffer> buffers;
  Plan plan;
  /// Holds for the sizes at which 32 bits are enough for `index_t`.
  Expr narrow = 1;
};

/// The comment that starts every generated file.
std::string file_header(const Module& module);

Argument integer_argument(Expr value);
KernelParameter index_parameter(const std::string& name);

/// Adds the parameter `name` for a kernel's register limit, and keeps it within what a block of
/// `threads` may use. Where the device has no such limit a search leaves it at zero.
void add_register_limit(SpaceDefinition& space, const std::string& name, const Expr& threads,
                        const Limits& limits);

}  // namespace warptune::codegen
