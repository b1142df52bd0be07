#pragma once

// A user's kernel as its TOML or T1 file describes it. Expressions are still text here, since they
// are read anew for each problem and config.

#include <filesystem>

#include "core/error.hpp"
#include "kernels/workload.hpp"

namespace warptune::kernels::user {

/// What an argument holds at the start, or should hold at the end. At most one source is given.
struct Contents {
  /// Of `i`, the element's index; a list or a dictionary for one with several numbers.
  Text value;
  /// `'normal'`, or the bounds of a uniform distribution.
  Text random;
  Text file;
  std::optional<int64_t> seed;

  bool empty() const { return value.empty() && random.empty() && file.empty(); }
};

struct Tolerance {
  Text absolute;
  Text relative;
  Text norm;
  /// On the sum of the errors' magnitudes.
  Text total;

  bool empty() const {
    return absolute.empty() && relative.empty() && norm.empty() && total.empty();
  }
};

/// A `constant` is a symbol of the CUDA module; `local` is OpenCL's.
WARPTUNE_ENUM(Memory, global, constant, local)

struct ArgumentSpec {
  std::string name;
  std::string place;
  /// Where these are left out, the kernel's signature tells.
  Text type;
  std::optional<Role> role;
  /// A number, or a list for an array of several axes. Empty for what is passed by value.
  Text shape;
  Memory memory = Memory::global;
  /// Kernel Tuner also passes what it copies to a symbol.
  bool also_passed = false;
  Contents contents;
  Contents answer;
  Tolerance tolerance;
  std::vector<Text> region;
  bool checked = true;
};

/// A kernel's launch, or a call of the reference function.
struct CallSpec {
  Text name;
  /// Lists. Either `grid` gives the blocks, or `threads` the threads that they must at least have.
  Text block;
  Text grid;
  Text threads;
  Text shared;
  Text when;
  Text repeat;
  /// Names of arguments, or expressions.
  std::optional<std::vector<Text>> arguments;
  /// The parameters that affect only this kernel.
  std::vector<Text> parameters;
};

struct ParameterSpec {
  std::string name;
  Text values;
  std::optional<Value> preferred;
  bool defined = true;
};

struct ReferenceSpec {
  /// C or C++ for a `function`; else further source for the `kernels`.
  Text source;
  std::optional<CallSpec> function;
  std::vector<CallSpec> kernels;
  /// Changes to the default config.
  Named config;
};

struct HostSpec {
  std::vector<Text> build;
  std::vector<Text> run;
  bool traced = false;
  Text filter;
};

struct Spec {
  std::filesystem::path path;
  /// All that the file says which can change a result.
  std::string identity;
  std::optional<Language> language;
  std::vector<Text> sources;
  std::vector<Text> include_folders;
  std::vector<Text> options;
  Text registers;

  Sizes sizes;
  Named further_sizes;
  std::map<std::string, std::vector<std::string>> cases;
  std::vector<ParameterSpec> parameters;
  std::vector<Text> constraints;
  Named lets;
  Named defines;
  std::map<std::string, Named> structs;

  std::vector<ArgumentSpec> arguments;
  /// Names do not bind arguments to a kernel's parameters: only their order does.
  bool positional = false;
  std::vector<CallSpec> before;
  std::vector<CallSpec> kernels;
  std::vector<CallSpec> after;
  std::optional<HostSpec> host;

  std::optional<ReferenceSpec> reference;
  Tolerance tolerance;
  std::vector<Text> checker;
  bool unchecked = false;
  Preferences preferences;
  /// Why it has a space but cannot run, if so.
  std::string obstacle;

  std::filesystem::path folder() const { return std::filesystem::absolute(path).parent_path(); }
};

constexpr size_t max_spec_bytes = size_t{16} << 20;

Spec read_toml_spec(const std::string& path);
Spec read_t1_spec(const std::string& path);

/// What the time of a launch is stored under.
std::string label_of(const Spec& spec, const CallSpec& call);

/// The language that a source file's name suggests.
std::optional<Language> language_of_file(const std::string& path);

}  // namespace warptune::kernels::user
