#include "codegen/sortnet/tile_steps.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warptune::codegen::sortnet {
namespace {

constexpr int vector_bytes = 16;

Expr lane() { return var("lane"); }
Expr warp() { return var("warp"); }
Expr lacks_bit(const Expr& bit) { return eq(Expr::apply(Op::bit_and, {lane(), bit}), 0); }

void run_network(Operations& out, const Network& network, const Registers& keys) {
  for (const auto [low, high] : network) add(out, CompareExchange{keys[low], keys[high]});
}

Registers slice(const Registers& all, int first, int count) {
  return {all.begin() + first, all.begin() + first + count};
}

}  // namespace

Registers declare(Operations& out, std::string_view prefix, int count) {
  Registers registers;
  for (int i = 0; i < count; ++i) registers.push_back(fmt::format("{}{}", prefix, i));
  add(out, Declare{registers});
  return registers;
}

void merge_in_memory(Operations& out, Memory memory, const std::vector<Expr>& positions,
                     const std::vector<Expr>& valid, const Network& network) {
  const int count = static_cast<int>(positions.size());
  const Registers keys = declare(out, "m", count);
  for (int i = 0; i < count; ++i) add(out, Load{{keys[i]}, memory, positions[i], valid[i]});
  run_network(out, truncated(network, count), keys);
  for (int i = 0; i < count; ++i) add(out, Store{{keys[i]}, memory, positions[i], valid[i]});
}

TileSteps::TileSteps(const Shape& shape, const Tile& tile, Operations& out)
    : shape_(shape), tile_(tile), out_(out) {
  add(out, Let{"lane", var("thread") % tile.lanes});
  add(out, Let{"warp", var("thread") / tile.lanes % tile.warps});
  keys_ = declare(out, "k", tile.keys);
}

int64_t TileSteps::shared_items() const {
  return int64_t{tile_.per_block} * tile_.warps * tile_.shared_rows * row_pitch();
}

int TileSteps::vector_width() const {
  const int width = vector_bytes / static_cast<int>(size_of(shape_.kind.key));
  return shape_.vectors && tile_.keys % width == 0 ? width : 1;
}

Expr TileSteps::slab_start() const { return var("start") + warp() * tile_.slab_keys(); }

Expr TileSteps::shared_position(const Expr& warp, const Expr& row, const Expr& column) const {
  const Expr first_warp = tile_.per_block > 1 ? var("thread") / tile_.threads() * tile_.warps : 0;
  return (first_warp + warp) * (tile_.shared_rows * row_pitch()) + column + row * row_pitch();
}

/// The rows that go through shared memory together. With each row comes its mirror image.
Registers TileSteps::mirrored_rows(int chunk) const {
  const int half = tile_.shared_rows / 2;
  Registers rows = slice(keys_, chunk * half, half);
  std::ranges::copy(slice(keys_, tile_.keys - (chunk + 1) * half, half), std::back_inserter(rows));
  return rows;
}

/// Between registers and each thread's own places in shared memory.
void TileSteps::move_rows(Operations& out, const Registers& held, bool inwards) const {
  for (int row = 0; row < tile_.shared_rows; ++row) {
    const Expr place = shared_position(warp(), row, lane());
    out.push_back(inwards ? Operation{Load{{held[row]}, Memory::shared, place}}
                          : Operation{Store{{held[row]}, Memory::shared, place}});
  }
}

/// Compares each item with one of the lane that differs by `mask`: in the same row or the mirrored.
void TileSteps::exchange(Operations& out, const Expr& mask, const Expr& lesser,
                         bool mirrored) const {
  const int rows = tile_.shared_rows;
  const Expr partner = Expr::apply(Op::bit_xor, {lane(), mask});
  for (int chunk = 0; chunk < tile_.keys / rows; ++chunk) {
    const Registers held = mirrored_rows(chunk);
    Section section;
    const Registers others = declare(section.body, "t", rows);
    ByShuffles ways{tile_.lanes};
    move_rows(ways.otherwise, held, false);
    add(ways.otherwise, Barrier{});
    for (int row = 0; row < rows; ++row) {
      const int source = mirrored ? rows - 1 - row : row;
      add(ways.shuffling, Shuffle{others[row], held[source], mask});
      add(ways.otherwise,
          Load{{others[row]}, Memory::shared, shared_position(warp(), source, partner)});
    }
    add(ways.otherwise, Barrier{});
    add(section.body, std::move(ways));
    for (int row = 0; row < rows; ++row) add(section.body, Keep{held[row], others[row], lesser});
    add(out, std::move(section));
  }
}

/// Compares each item with those at distances from `first` lanes down to one.
void TileSteps::halve_lanes(Operations& out, const Expr& first) const {
  if (first.constant() == 0) return;
  const Expr distance = var("apart");
  For loop{"apart", first, le(1, distance), distance / 2, true};
  exchange(loop.body, distance, lacks_bit(distance), false);
  add(out, std::move(loop));
}

/// With each lane's items in order, merges ever wider groups of lanes, up to the slab.
void TileSteps::merge_lanes() {
  const auto merge = [&](Operations& out, const Expr& width) {
    exchange(out, width - 1, lacks_bit(width / 2), true);
    halve_lanes(out, width / 4);
    run_network(out, half_network(tile_.keys, tile_.keys), keys_);
  };
  // Pairs have no lanes to halve. In the loop they would make its barriers conditional, which PoCL
  // miscompiles.
  Section section{"Merge groups of lanes, up to the slab."};
  if (tile_.lanes >= 2) merge(section.body, 2);
  if (tile_.lanes >= 4) {
    const Expr width = var("width");
    For groups{"width", 4, le(width, tile_.lanes), width * 2, true};
    merge(groups.body, width);
    add(section.body, std::move(groups));
  }
  add(out_, std::move(section));
}

/// A column is the item at one place in each slab of a group. The last group may lack slabs.
Section TileSteps::merge_column(int slabs, const Expr& column, bool flip) const {
  const int rows = tile_.shared_rows;
  const bool one_group = slabs >= tile_.warps;
  const Expr row = one_group ? column : column % rows;
  Section section;
  std::vector<Expr> positions;
  std::vector<Expr> valid;
  for (int i = 0; i < std::min(slabs, tile_.warps); ++i) {
    const Expr slab = (one_group ? 0 : column / rows * slabs) + i;
    positions.push_back(flip && i >= slabs / 2 ? shared_position(slab, Expr(rows - 1) - row,
                                                                 Expr(tile_.lanes - 1) - lane())
                                               : shared_position(slab, row, lane()));
    valid.push_back(tile_.warps % slabs == 0 ? 1 : lt(slab, tile_.warps));
  }
  merge_in_memory(section.body, Memory::shared, positions, valid,
                  flip ? merge_network(slabs) : half_network(slabs, slabs));
  return section;
}

/// Takes the steps of a merge that compare items of different slabs, in groups of `slabs`.
void TileSteps::merge_slabs(Operations& out, int slabs, bool flip) const {
  const int columns = (tile_.warps + slabs - 1) / slabs * tile_.shared_rows;
  const int merging = std::min(tile_.warps, std::max(shape_.least_merging_warps,
                                                     tile_.warps / shape_.merging_warps_multiple *
                                                         shape_.merging_warps_multiple));
  for (int chunk = 0; chunk < tile_.keys / tile_.shared_rows; ++chunk) {
    move_rows(out, mirrored_rows(chunk), false);
    add(out, Barrier{});
    const Expr column = var("turn") + warp();
    Section section = merge_column(slabs, column, flip);
    section.condition = both(merging < tile_.warps ? lt(warp(), merging) : 1,
                             columns % merging != 0 ? lt(column, columns) : 1);
    add(out, For{"turn",
                 0,
                 lt(var("turn"), columns),
                 var("turn") + merging,
                 true,
                 {{std::move(section)}}});
    add(out, Barrier{});
    // A thread overwrites only what it reads here, so its next store needs no barrier.
    move_rows(out, mirrored_rows(chunk), true);
  }
}

/// Stores slabs whose lanes each hold consecutive items, by way of shared memory.
void TileSteps::store_transposed() {
  const int rows = tile_.shared_rows;
  Section section{"Transpose, so that stores coalesce."};
  const Registers moved = declare(section.body, "t", 1);
  for (int first_row = 0; first_row < tile_.keys; first_row += rows) {
    move_rows(section.body, slice(keys_, first_row, rows), false);
    add(section.body, Barrier{});
    for (int turn = 0; turn < rows; ++turn) {
      const Expr item = lane() + turn * tile_.lanes;
      add(section.body,
          Load{moved, Memory::shared, shared_position(warp(), item % rows, item / rows)});
      add(section.body, Store{moved, Memory::result,
                              slab_start() + item / rows * tile_.keys + item % rows + first_row});
    }
    add(section.body, Barrier{});
  }
  add(out_, std::move(section));
}

void TileSteps::sort() {
  // Which thread starts with which item does not matter, so loads coalesce.
  const int width = vector_width();
  for (int row = 0; row < tile_.keys; row += width) {
    add(out_, Load{slice(keys_, row, width), Memory::input,
                   slab_start() + lane() * width + row * tile_.lanes});
  }
  Section lanes{"Sort each lane's items."};
  run_network(lanes.body, sorting_network(tile_.keys), keys_);
  add(out_, std::move(lanes));
  if (tile_.lanes > 1) merge_lanes();
  for (int slabs = 2; slabs / 2 < tile_.warps; slabs *= 2) {
    Section merge{fmt::format("Merge groups of {} slabs.", slabs)};
    merge_slabs(merge.body, slabs, true);
    halve_lanes(merge.body, tile_.lanes / 2);
    run_network(merge.body, half_network(tile_.keys, tile_.keys), keys_);
    add(out_, std::move(merge));
  }
  if (shape_.transpose && tile_.lanes > 1) return store_transposed();
  const int stored = shape_.kind.slab_order ? 1 : width;
  for (int row = 0; row < tile_.keys; row += stored) {
    add(out_,
        Store{slice(keys_, row, stored), Memory::result, slab_start() + lane() * tile_.keys + row});
  }
}

// Here a slab stays in the order of memory, so the long strides are in registers, the short ones
// are across lanes, and no transpose is needed. Sorting the columns of a bitonic sequence leaves
// its rows bitonic and in order, for any number of rows.
void TileSteps::clean(const std::function<Load(const Register&, const Expr&)>& load) {
  const auto place = [&](int row) {
    return warp() * tile_.slab_keys() + lane() + row * tile_.lanes;
  };
  for (int row = 0; row < tile_.keys; ++row) add(out_, load(keys_[row], place(row)));
  if (tile_.warps > 1) merge_slabs(out_, tile_.warps, false);
  run_network(out_, half_network(tile_.keys, tile_.keys), keys_);
  halve_lanes(out_, tile_.lanes / 2);
  // In slab order a thread overwrites items that another has loaded.
  if (shape_.kind.slab_order) add(out_, Barrier{Reach::global});
  for (int row = 0; row < tile_.keys; ++row)
    add(out_, Store{{keys_[row]}, Memory::result, var("start") + place(row)});
}

}  // namespace warptune::codegen::sortnet
