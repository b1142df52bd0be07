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

  /// Only CUDA has register limits, graphs and cooperative launches.
  bool is_cuda() const { return registers_per_block != 0; }
};

/// What the expressions of a user's kernel know as `device.NAME`, by name.
using Properties = std::map<std::string, int64_t>;

/// An `output` is written whole and never read first. A `scratch` buffer's contents do not matter.
WARPTUNE_ENUM(Role, input, output, inout, scratch)

struct Buffer {
  std::string name;
  Role role = Role::input;
  Expr bytes;
  /// If not empty, a scratch buffer is filled with copies of these bytes before each run.
  std::string pattern;
  WARPTUNE_FIELDS(name, role, bytes, pattern)
};

/// A `buffer` of the Program, a `datum` of the Dataset, an `integer` that the plan computes,
/// `bytes` as they are, or `value` bytes of OpenCL's `local` memory.
WARPTUNE_ENUM(Passing, buffer, datum, integer, bytes, local)

struct Argument {
  Passing passing = Passing::buffer;
  std::string name;  ///< Of the buffer or datum.
  Expr value;
  Scalar type = Scalar::i32;
  std::string bytes;
  /// The offset in `bytes` at which the address of each buffer belongs.
  std::vector<Argument> pointers;
  WARPTUNE_FIELDS(passing, name, value, type, bytes, pointers)
};

struct Kernel {
  /// In a user's CUDA source, any C++ expression that names it, such as `ns::scale<float, 4>`.
  std::string name;
  std::array<int64_t, 3> block = {1, 1, 1};
  int64_t dynamic_shared_bytes = 0;
  /// What its time is stored under, if not its name.
  std::string label;
  /// If not zero, its blocks wait for each other. A launch then ignores its grid, and starts this
  /// many on each multiprocessor, or as many as fit.
  int64_t cooperating_blocks = 0;
  /// Compiled for `sm_90` or later, it waits for the kernel before it by itself. So it may be
  /// started early, as CUDA's programmatic dependent launch does.
  bool dependent = false;
  WARPTUNE_FIELDS(name, block, dynamic_shared_bytes, label, cooperating_blocks, dependent)
};

/// A variable in a CUDA module's constant or global memory, which is set before each run.
struct Symbol {
  std::string name;
  Argument contents;
  WARPTUNE_FIELDS(name, contents)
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

/// A word of a command: `text`, or the path of a file with the `result` or the `initial` contents
/// of the buffer that is so named.
WARPTUNE_ENUM(Meaning, text, result, initial)

struct Word {
  std::string text;
  Meaning meaning = Meaning::text;
  WARPTUNE_FIELDS(text, meaning)
};

/// A program that launches its own kernels.
struct HostCommands {
  std::vector<std::string> build;
  std::vector<std::string> run;
  /// Where it writes a benchmark's JSON; empty for standard output.
  std::string report;
  /// Only the benchmarks or kernels whose names contain this are timed.
  std::string filter;
  /// Keeps the folder that the commands name.
  std::shared_ptr<void> storage;
  WARPTUNE_FIELDS(build, run, report, filter)
};

/// What only a user's own code has.
struct UserCode {
  std::vector<std::string> options;
  /// Of the headers that the compiler will read.
  std::string headers_hash;
  std::vector<Symbol> symbols;
  /// Untimed: `before` precedes each run, and `after` follows one that is checked.
  Plan before;
  Plan after;
  /// A command whose exit status judges the results.
  std::vector<Word> checker;
  std::optional<HostCommands> host;
  /// Where commands run.
  std::string folder;
  WARPTUNE_FIELDS(options, headers_hash, symbols, before, after, checker, host, folder)
};

/// One variant as plain data. Devices interpret the plan, and `emit` prints it.
struct Program {
  std::string source;
  std::vector<Kernel> kernels;
  std::vector<Buffer> buffers;
  Plan plan;
  /// The values of the names that the plan and the buffers use.
  Sizes sizes;
  std::optional<UserCode> user;
  /// The plan is recorded once as a CUDA graph, which each run replays.
  bool graph = false;
  WARPTUNE_FIELDS(source, kernels, buffers, plan, sizes, user, graph)

  bool host_launched() const { return user && user->host; }
};

/// A launch with its expressions evaluated. `integers` has an entry for each argument.
struct Dispatch {
  const Launch* launch = nullptr;
  std::array<int64_t, 3> grid = {};
  std::vector<int64_t> integers;
};

/// Interprets `plan`, calling `visit` for each launch in order.
void for_each_dispatch(const Plan& plan, const Sizes& sizes,
                       const std::function<void(const Dispatch&)>& visit);

int64_t count_launches(const Program& program);

}  // namespace warptune
