#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "core/expr.hpp"
#include "core/scalar.hpp"

namespace warptune {

WARPTUNE_ENUM(Language, cuda, opencl, glsl, c)

/// What a generator may assume of a device. The defaults hold for every CUDA GPU.
struct Limits {
  int64_t threads_per_block = 1024;
  int64_t shared_bytes = int64_t{48} * 1024;
  /// Zero where a kernel cannot be given a register limit.
  int64_t registers_per_block = 65536;
  WARPTUNE_FIELDS(threads_per_block, shared_bytes, registers_per_block)
};

/// An `output` is written whole and never read first. A `scratch` buffer's contents do not matter.
WARPTUNE_ENUM(Role, input, output, inout, scratch)

struct Buffer {
  std::string name;
  Role role = Role::input;
  Expr bytes;
  WARPTUNE_FIELDS(name, role, bytes)
};

/// A `buffer` of the Program, a `datum` of the Dataset, or an `integer` that the plan computes.
WARPTUNE_ENUM(Passing, buffer, datum, integer)

struct Argument {
  Passing passing = Passing::buffer;
  std::string name;  ///< Of the buffer or datum.
  Expr value;
  Scalar type = Scalar::i32;
  WARPTUNE_FIELDS(passing, name, value, type)
};

struct Kernel {
  std::string name;
  std::array<int64_t, 3> block = {1, 1, 1};
  WARPTUNE_FIELDS(name, block)
};

struct Step;
using Plan = std::vector<Step>;

/// Skipped when its grid is empty.
struct Launch {
  size_t kernel = 0;
  std::array<Expr, 3> grid = {1, 1, 1};
  std::vector<Argument> arguments;
  WARPTUNE_FIELDS(kernel, grid, arguments)
};

struct Loop {
  std::string variable;
  Expr first;
  Expr condition;
  Expr step = 1;
  Plan body;
  WARPTUNE_FIELDS(variable, first, condition, step, body)
};

struct Branch {
  Expr condition;
  Plan then;
  Plan otherwise;
  WARPTUNE_FIELDS(condition, then, otherwise)
};

struct Step {
  std::variant<Launch, Loop, Branch> action;
  WARPTUNE_FIELDS(action)
};

/// One variant as plain data. Devices interpret the plan, and `emit` prints it.
struct Program {
  std::string source;
  std::vector<Kernel> kernels;
  std::vector<Buffer> buffers;
  Plan plan;
  /// The values of the names that the plan and the buffers use.
  Sizes sizes;
  WARPTUNE_FIELDS(source, kernels, buffers, plan, sizes)
};

/// A launch with its expressions evaluated. `integers` has an entry for each argument.
struct Dispatch {
  const Launch* launch = nullptr;
  std::array<int64_t, 3> grid = {};
  std::vector<int64_t> integers;
};

/// Interprets the plan, calling `visit` for each launch in order.
void for_each_dispatch(const Program& program, const std::function<void(const Dispatch&)>& visit);

int64_t count_launches(const Program& program);

}  // namespace warptune
