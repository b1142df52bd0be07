#include "codegen/sortnet/kernels.hpp"

#include <fmt/core.h>

#include "codegen/sortnet/network.hpp"

namespace warptune::codegen::sortnet {
namespace {

Expr thread() { return Expr::name("thread"); }
Expr lane() { return Expr::name("lane"); }
Expr warp() { return Expr::name("warp"); }
Expr bit_and(const Expr& a, const Expr& b) { return Expr::apply(Op::bit_and, {a, b}); }

Registers declare(Operations& out, std::string_view prefix, int count) {
  Registers registers;
  for (int i = 0; i < count; ++i) registers.push_back(fmt::format("{}{}", prefix, i));
  add(out, Declare{registers});
  return registers;
}

void run_network(Operations& out, const Network& network, const Registers& keys) {
  for (const auto [low, high] : network) add(out, CompareExchange{keys[low], keys[high]});
}

/// Loads a key from each position, runs `network` on them and stores them back.
void merge_in_memory(Operations& out, Memory memory, const std::vector<Expr>& positions,
                     const Network& network) {
  const Registers keys = declare(out, "m", static_cast<int>(positions.size()));
  for (size_t i = 0; i < keys.size(); ++i) add(out, Load{keys[i], memory, positions[i]});
  run_network(out, network, keys);
  for (size_t i = 0; i < keys.size(); ++i) add(out, Store{keys[i], memory, positions[i]});
}

/// The steps of a kernel in which each warp holds one slab.
class SlabSteps {
 public:
  SlabSteps(const Shape& shape, Operations& out) : shape_(shape) {
    add(out, Let{"lane", thread() % shape.lanes});
    add(out, Let{"warp", thread() / shape.lanes});
    add(out, Let{"slab", (Expr::name("block") * shape.warps + warp()) * shape.slab_keys()});
    keys_ = declare(out, "k", shape.keys);
  }

  const Registers& keys() const { return keys_; }
  int64_t shared_keys() const { return int64_t{shape_.shared_rows} * shape_.warps * row_pitch(); }

  /// Row by row, so that accesses coalesce.
  void load(Operations& out) const {
    for (int row = 0; row < shape_.keys; ++row) {
      add(out, Load{keys_[row], Memory::global, global_position(row)});
    }
  }

  void store(Operations& out) const {
    for (int row = 0; row < shape_.keys; ++row) {
      add(out, Store{keys_[row], Memory::global, global_position(row)});
    }
  }

  /// With each lane's keys in order, and lanes in order, compares each key with its mirror image
  /// in its group of `width` lanes.
  void flip_lanes(Operations& out, const Expr& width) const {
    exchange(out, width - 1, eq(bit_and(lane(), width / 2), 0), true);
  }

  /// Compares each key with those at distances from `first` lanes down to one.
  void halve_lanes(Operations& out, const Expr& first) const {
    Sweep sweep{"distance", first, 1, false};
    const Expr distance = Expr::name(sweep.variable);
    exchange(sweep.body, distance, eq(bit_and(lane(), distance), 0), false);
    add(out, std::move(sweep));
  }

  /// Takes the steps of a merge that compare keys of different slabs, in groups of `slabs`.
  /// A thread takes a column: the key at one place in each slab of a group.
  void merge_slabs(Operations& out, int slabs, bool flip) const {
    const int rows = shape_.shared_rows;
    for (int chunk = 0; chunk < shape_.keys / rows; ++chunk) {
      const Registers held = mirrored_rows(chunk);
      for (int row = 0; row < rows; ++row) {
        add(out, Store{held[row], Memory::shared, shared_position(warp(), row, lane())});
      }
      add(out, Barrier{});
      for (int first_row = 0; first_row < rows; first_row += slabs) {
        add(out, merge_column(slabs, first_row, flip));
      }
      add(out, Barrier{});
      // A thread overwrites only what it reads here, so the next store needs no barrier.
      for (int row = 0; row < rows; ++row) {
        add(out, Load{held[row], Memory::shared, shared_position(warp(), row, lane())});
      }
    }
  }

  /// Stores slabs whose lanes each hold consecutive keys, by way of shared memory.
  void store_transposed(Operations& out) const {
    const int rows = shape_.shared_rows;
    Section section{"Transpose, so that stores coalesce."};
    const Register moved = declare(section.body, "t", 1)[0];
    for (int first_row = 0; first_row < shape_.keys; first_row += rows) {
      // A thread is about to overwrite keys that another has loaded.
      add(section.body, Barrier{first_row == 0});
      for (int row = 0; row < rows; ++row) {
        add(section.body,
            Store{keys_[first_row + row], Memory::shared, shared_position(warp(), row, lane())});
      }
      add(section.body, Barrier{});
      for (int turn = 0; turn < rows; ++turn) {
        const Expr item = lane() + turn * shape_.lanes;
        const Expr position = Expr::name("slab") + item / rows * shape_.keys + item % rows;
        add(section.body,
            Load{moved, Memory::shared, shared_position(warp(), item % rows, item / rows)});
        add(section.body, Store{moved, Memory::global, position + first_row});
      }
    }
    add(out, std::move(section));
  }

 private:
  int row_pitch() const { return shape_.lanes + 1; }

  Expr global_position(int row) const { return Expr::name("slab") + lane() + row * shape_.lanes; }

  Expr shared_position(const Expr& slab, const Expr& row, const Expr& column) const {
    return slab * (shape_.shared_rows * row_pitch()) + column + row * row_pitch();
  }

  /// The rows that go through shared memory together. With each row comes its mirror image.
  Registers mirrored_rows(int chunk) const {
    const int half = shape_.shared_rows / 2;
    const auto offset = static_cast<ptrdiff_t>(chunk) * half;
    Registers rows(keys_.begin() + offset, keys_.begin() + offset + half);
    rows.insert(rows.end(), keys_.end() - offset - half, keys_.end() - offset);
    return rows;
  }

  Section merge_column(int slabs, int first_row, bool flip) const {
    const Expr row = warp() % slabs + first_row;
    Section section{"", slabs > shape_.shared_rows ? lt(row, shape_.shared_rows) : 1};
    std::vector<Expr> positions;
    for (int i = 0; i < slabs; ++i) {
      const Expr slab = warp() / slabs * slabs + i;
      positions.push_back(flip && i >= slabs / 2
                              ? shared_position(slab, Expr(shape_.shared_rows - 1) - row,
                                                Expr(shape_.lanes - 1) - lane())
                              : shared_position(slab, row, lane()));
    }
    merge_in_memory(section.body, Memory::shared, positions,
                    flip ? merge_network(slabs) : half_network(slabs, slabs));
    return section;
  }

  /// Compares each key with one of the lane that differs by `mask`: in the same row or the
  /// mirrored one.
  void exchange(Operations& out, const Expr& mask, const Expr& lesser, bool mirrored) const {
    const int rows = shape_.shared_rows;
    for (int chunk = 0; chunk < shape_.keys / rows; ++chunk) {
      const Registers held = mirrored_rows(chunk);
      Section section;
      const Registers others = declare(section.body, "t", rows);
      if (!shape_.shuffles) {
        for (int row = 0; row < rows; ++row) {
          add(section.body, Store{held[row], Memory::shared, shared_position(warp(), row, lane())});
        }
        add(section.body, Barrier{});
      }
      const Expr partner = Expr::apply(Op::bit_xor, {lane(), mask});
      for (int row = 0; row < rows; ++row) {
        const int source = mirrored ? rows - 1 - row : row;
        if (shape_.shuffles) {
          add(section.body, Shuffle{others[row], held[source], mask});
        } else {
          add(section.body,
              Load{others[row], Memory::shared, shared_position(warp(), source, partner)});
        }
      }
      for (int row = 0; row < rows; ++row) add(section.body, Keep{held[row], others[row], lesser});
      if (!shape_.shuffles) add(section.body, Barrier{});
      add(out, std::move(section));
    }
  }

  const Shape& shape_;
  Registers keys_;
};

SortKernel global_merge(const Shape& shape, int scale, bool flip) {
  SortKernel kernel{fmt::format("{}_merge_{}", flip ? "flip" : "half", scale),
                    shape.merge_threads,
                    0,
                    {"stride"}};
  const int keys = 1 << scale;
  const Expr stride = Expr::name("stride");
  const Expr column = Expr::name("column");
  const Expr run = Expr::name("run");
  const Expr item = Expr::name("item");
  add(kernel.body, Let{"item", Expr::name("block") * shape.merge_threads + thread()});
  add(kernel.body, Let{"column", bit_and(item, stride - 1)});
  add(kernel.body, Let{"run", (item - column) * keys});
  std::vector<Expr> positions;
  positions.reserve(keys);
  for (int i = 0; i < keys; ++i) {
    positions.push_back(flip && i >= keys / 2 ? run + stride * (i + 1) - column - 1
                                              : run + stride * i + column);
  }
  merge_in_memory(kernel.body, Memory::global, positions,
                  flip ? merge_network(keys) : half_network(keys, keys));
  return kernel;
}

}  // namespace

SortKernel block_sort(const Shape& shape) {
  SortKernel kernel{"block_sort", shape.threads()};
  const SlabSteps slab(shape, kernel.body);
  const Network clean_lane = half_network(shape.keys, shape.keys);
  slab.load(kernel.body);

  Section lanes{"Sort each lane's keys."};
  run_network(lanes.body, sorting_network(shape.keys), slab.keys());
  add(kernel.body, std::move(lanes));

  Sweep groups{"width", 2, shape.lanes};
  const Expr width = Expr::name(groups.variable);
  slab.flip_lanes(groups.body, width);
  slab.halve_lanes(groups.body, width / 4);
  run_network(groups.body, clean_lane, slab.keys());
  add(kernel.body, Section{"Merge groups of lanes, up to the slab.", 1, {{std::move(groups)}}});

  for (int slabs = 2; slabs <= shape.warps; slabs *= 2) {
    Section merge{fmt::format("Merge groups of {} slabs.", slabs)};
    slab.merge_slabs(merge.body, slabs, true);
    slab.halve_lanes(merge.body, shape.lanes / 2);
    run_network(merge.body, clean_lane, slab.keys());
    add(kernel.body, std::move(merge));
  }
  slab.store_transposed(kernel.body);
  kernel.shared_keys = slab.shared_keys();
  return kernel;
}

// Here a slab stays in the order in which it is loaded, so the long strides are in registers, the
// short ones are across lanes, and no transpose is needed.
SortKernel block_clean(const Shape& shape) {
  SortKernel kernel{"block_clean", shape.threads()};
  const SlabSteps slab(shape, kernel.body);
  slab.load(kernel.body);
  if (shape.warps > 1) slab.merge_slabs(kernel.body, shape.warps, false);
  run_network(kernel.body, half_network(shape.keys, shape.keys), slab.keys());
  slab.halve_lanes(kernel.body, shape.lanes / 2);
  slab.store(kernel.body);
  kernel.shared_keys = shape.warps > 1 || !shape.shuffles ? slab.shared_keys() : 0;
  return kernel;
}

SortKernel flip_merge(const Shape& shape, int scale) { return global_merge(shape, scale, true); }
SortKernel half_merge(const Shape& shape, int scale) { return global_merge(shape, scale, false); }

}  // namespace warptune::codegen::sortnet
