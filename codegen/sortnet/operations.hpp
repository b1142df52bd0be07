#pragma once

// What a sorting kernel does, in no particular language. A register is a named key that one thread
// holds. Expressions may use `thread` (in the block), `block` and the kernel's arguments.

#include <string>
#include <variant>
#include <vector>

#include "core/expr.hpp"

namespace warptune::codegen::sortnet {

using Register = std::string;
using Registers = std::vector<Register>;

struct Operation;
using Operations = std::vector<Operation>;

/// Names an index.
struct Let {
  std::string name;
  Expr value;
};

struct Declare {
  Registers registers;
};

enum class Memory : unsigned char { global, shared };

/// In global memory, a position past the last key reads as the greatest key and is never written.
struct Load {
  Register target;
  Memory memory;
  Expr position;
};

struct Store {
  Register source;
  Memory memory;
  Expr position;
};

struct Barrier {
  /// It also orders accesses to global memory.
  bool global = false;
};

struct CompareExchange {
  Register low;
  Register high;
};

/// Reads `source` from the thread whose number differs by the bits of `mask`, in the same warp.
struct Shuffle {
  Register target;
  Register source;
  Expr mask;
};

/// Keeps the lesser of two keys where `lesser` holds, and else the greater.
struct Keep {
  Register target;
  Register other;
  Expr lesser;
};

/// A scope with a heading, run by the threads for which `condition` holds.
struct Section {
  std::string title;
  Expr condition = 1;
  Operations body;
};

/// Runs `body` with `variable` set to each power of two from `first` to `last`, up or down.
struct Sweep {
  std::string variable;
  Expr first;
  Expr last;
  bool rising = true;
  Operations body;
};

struct Operation {
  std::variant<Let, Declare, Load, Store, Barrier, CompareExchange, Shuffle, Keep, Section, Sweep>
      action;
};

template <typename Action>
void add(Operations& operations, Action action) {
  operations.push_back({std::move(action)});
}

struct SortKernel {
  std::string name;
  int64_t threads = 0;
  int64_t shared_keys = 0;
  /// Those after the keys and their count.
  std::vector<std::string> arguments;
  Operations body;
};

}  // namespace warptune::codegen::sortnet
