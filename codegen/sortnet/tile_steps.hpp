#pragma once

// Every comparison leaves the lesser item at the lower position. So the positions past the end of
// a row act as greatest items that never move, and need no storage.

#include "codegen/sortnet/network.hpp"
#include "codegen/sortnet/operations.hpp"
#include "codegen/sortnet/shape.hpp"

namespace warptune::codegen::sortnet {

inline Expr var(const std::string& name) { return Expr::name(name); }

Registers declare(Operations& out, std::string_view prefix, int count);

/// Loads an item from each position, runs `network` on them and stores them back.
void merge_in_memory(Operations& out, Memory memory, const std::vector<Expr>& positions,
                     const std::vector<Expr>& valid, const Network& network);

/// What the threads of one tile do with it in their registers. The tile is at `start` in its row.
class TileSteps {
 public:
  /// Names `lane` and `warp`, and declares the registers, in `out`.
  TileSteps(const Shape& shape, const Tile& tile, Operations& out);

  /// From the input to the result.
  void sort();
  /// Sorts a bitonic tile into the result. `load` gives the load of the item at a place in the
  /// tile.
  void clean(const std::function<Load(const Register&, const Expr& place)>& load);

  int64_t shared_items() const;

 private:
  int row_pitch() const { return tile_.lanes + 1; }
  int vector_width() const;
  Expr slab_start() const;
  Expr shared_position(const Expr& warp, const Expr& row, const Expr& column) const;
  Registers mirrored_rows(int chunk) const;
  void move_rows(Operations& out, const Registers& held, bool inwards) const;
  void exchange(Operations& out, const Expr& mask, const Expr& lesser, bool mirrored) const;
  void halve_lanes(Operations& out, const Expr& first) const;
  void merge_lanes();
  void merge_slabs(Operations& out, int slabs, bool flip) const;
  Section merge_column(int slabs, const Expr& column, bool flip) const;
  void store_transposed();

  const Shape& shape_;
  const Tile& tile_;
  Operations& out_;
  Registers keys_;
};

}  // namespace warptune::codegen::sortnet
