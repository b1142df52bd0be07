#pragma once

// What a sorting kernel does, in no particular language. A register is a named item that one thread
// holds. Expressions may use `thread` (in its block), `block`, `blocks` and the kernel's arguments.

#include <string>
#include <variant>
#include <vector>

#include "core/expr.hpp"

namespace warptune::codegen::sortnet {

using Register = std::string;
using Registers = std::vector<Register>;

struct Operation;
using Operations = std::vector<Operation>;

/// Names an index. `Set` may change it later.
struct Let {
  std::string name;
  Expr value;
};

struct Set {
  std::string name;
  Expr value;
};

/// Names an element of an array of indices, or of `shared_indices`.
struct Read {
  std::string name;
  std::string array;
  Expr position;
};

struct Write {
  std::string array;
  Expr position;
  Expr value;
};

/// Adds atomically, and unless `name` is empty names the value before.
struct Count {
  std::string name;
  std::string array;
  Expr position;
  Expr amount;
};

struct Declare {
  Registers registers;
};

/// Where items are. The `input` has no indices: an item's index is its position. The `source` and
/// the `target` hold items between passes, and the `result` is the target of a pass that may be
/// the last, as the name `last` tells.
///
/// Global positions count from `base`, in a row of `size` items. One past the row reads as the
/// greatest item, and is never written.
enum class Memory : unsigned char { shared, input, source, target, result };

/// Where `valid` fails, gives the greatest item. Several registers are consecutive items, which
/// are moved as one vector where the address allows.
struct Load {
  Registers targets;
  Memory memory;
  Expr position;
  Expr valid = 1;
};

struct Store {
  Registers sources;
  Memory memory;
  Expr position;
  Expr valid = 1;
};

/// Names the key at a position of the source, in a form that compares in the sort's order.
struct Peek {
  std::string name;
  Expr position;
};

/// A team is the blocks of a cluster, where there are clusters, and else one block.
enum class Reach : unsigned char { shared, global, team };

struct Barrier {
  Reach reach = Reach::shared;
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

/// Keeps the lesser of two items where `lesser` holds, and else the greater.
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

struct For {
  std::string variable;
  Expr first;
  Expr condition;
  Expr next;
  /// Shuffles want constant masks.
  bool unrolled = false;
  Operations body;
};

/// Two ways to one end: for a device that can shuffle across `lanes` lanes, and for any other.
struct ByShuffles {
  int lanes = 0;
  Operations shuffling;
  Operations otherwise;
};

struct Operation {
  std::variant<Let, Set, Read, Write, Count, Declare, Load, Store, Peek, Barrier, CompareExchange,
               Shuffle, Keep, Section, For, ByShuffles>
      action;
};

template <typename Action>
void add(Operations& operations, Action action) {
  operations.push_back({std::move(action)});
}

struct SortKernel {
  std::string name;
  int64_t threads = 0;
  /// The integers that it takes. Its buffers follow from what it uses.
  std::vector<std::string> arguments;
  Operations body;
  int64_t shared_items = 0;
  int64_t shared_indices = 0;
  bool clustered = false;
};

}  // namespace warptune::codegen::sortnet
