#pragma once

#include <string>
#include <vector>

#include "core/program.hpp"
#include "core/space.hpp"

namespace warptune::codegen {

struct KernelParameter {
  /// Of a buffer, the type of its elements.
  std::string type;
  std::string name;
  bool buffer = false;
  int64_t alignment = 1;
  bool writable = false;
  /// No other parameter reaches its memory.
  bool unaliased = false;
  /// Such as `[100]`, for a pointer to rows. GLSL has none.
  std::string rows;
};

struct KernelCode {
  Kernel kernel;
  /// Zero leaves it to the compiler.
  int64_t register_limit = 0;
  std::vector<KernelParameter> parameters;
  std::string body;
  /// Arrays in shared memory, such as `float tile[32]`.
  std::vector<std::string> shared;
  /// On CUDA: how many blocks a multiprocessor must have room for, if not zero.
  int64_t resident_blocks = 0;
  /// On CUDA: its blocks run in clusters. The module declares `WT_CLUSTER` and `team_size`.
  bool clustered = false;

  bool cooperates() const { return kernel.cooperating_blocks > 0; }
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
  /// On CUDA: launches are recorded as a graph, and replayed.
  bool graph = false;

  bool has_dependent_kernels() const;
};

/// The parameter that `apply_dependent_launch` reads.
constexpr const char* dependent_launch_parameter = "dependent_launch";

/// On CUDA, and if the module's config asks for it, lets each kernel but a cooperative one start
/// while the kernel before it still runs.
void apply_dependent_launch(Module& module);

/// The comment that starts every generated file.
std::string file_header(const Module& module);

/// Calls `keep` on each launch, and removes those for which it returns false.
void edit_launches(Plan& plan, const std::function<bool(Launch&)>& keep);

Argument integer_argument(Expr value);
KernelParameter index_parameter(const std::string& name);

/// Adds the parameter `name` for a kernel's register limit, and keeps it within what a block of
/// `threads` may use. Where the device has no such limit a search leaves it at zero.
void add_register_limit(SpaceDefinition& space, const std::string& name, const Expr& threads,
                        const Limits& limits);

}  // namespace warptune::codegen
