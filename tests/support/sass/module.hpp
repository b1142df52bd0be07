#pragma once

// A loaded cubin: its kernels, variables and constant banks.

#include <array>
#include <map>

#include "tests/support/sass/instruction.hpp"

namespace sass {

using Extent = std::array<uint32_t, 3>;

inline uint64_t volume(const Extent& extent) { return uint64_t{extent[0]} * extent[1] * extent[2]; }

struct Kernel {
  struct Parameter {
    size_t offset, size;
  };

  /// Zero if a block of that shape does not fit a multiprocessor.
  int resident_blocks(int threads, size_t dynamic_shared_bytes) const;

  std::string name;      ///< Demangled, without the parameters.
  std::string symbol;    ///< As it is in the binary.
  std::string identity;  ///< Tells apart kernels of one name in different modules.
  std::vector<Instruction> code;
  std::vector<Parameter> parameters;
  std::array<std::span<const char>, 5> banks;
  int registers = 0;
  uint32_t stack_bytes = 0;
  /// Static shared memory lies at these addresses, and dynamic shared memory follows it.
  uint32_t shared_begin = 0, shared_end = 0;
  size_t most_dynamic_shared_bytes = 0;
  uint32_t most_threads = 1024;
  Extent cluster = {0, 0, 0};  ///< If the source fixes it.
  bool large_clusters = false;
};

class Module {
 public:
  /// Takes a cubin, a fat binary or PTX. Throws Fault if it has no code for the modelled GPU.
  explicit Module(const void* image);
  Module(const Module&) = delete;
  ~Module();

  /// These take mangled names, and throw Error::not_found.
  Kernel& kernel(const std::string& name);
  std::span<char> variable(const std::string& name) const;

 private:
  std::map<std::string, Kernel> kernels_;
  std::map<std::string, std::span<char>> variables_;
  /// The sections that are in device memory, by name.
  std::map<std::string, std::span<char>> loaded_;
};

}  // namespace sass
