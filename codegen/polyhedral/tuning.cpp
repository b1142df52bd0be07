#include "codegen/polyhedral/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "codegen/dialect.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

constexpr int64_t most_points_per_thread = 64;
constexpr int64_t most_threads_along_z = 64;
constexpr int64_t widest_scalar = 8;

struct Choice {
  int64_t least;
  int64_t most;
  int64_t preferred;
};

struct AxisChoices {
  Choice tile;
  Choice block;
};

/// For a kernel with `axes` dimensions on threads. Where data is reused along a sequential
/// dimension, a thread starts with several points.
AxisChoices choices_for(size_t axes, size_t axis, bool reuse) {
  if (axes == 1) return {{16, 2048, 128}, {16, 1024, 128}};
  if (axes == 2 && reuse) return {{8, 128, 64}, {axis == 0 ? 4 : 2, axis == 0 ? 64 : 32, 16}};
  if (axes == 2)
    return axis == 0 ? AxisChoices{{16, 256, 32}, {8, 256, 32}}
                     : AxisChoices{{1, 64, 32}, {1, 32, 8}};
  const auto three = std::to_array<AxisChoices>(
      {{{8, 128, 32}, {8, 64, 32}}, {{2, 32, 8}, {1, 16, 4}}, {{1, 16, 4}, {1, 8, 2}}});
  return three.at(axis);
}

std::string parameter(const KernelPlan& kernel, std::string_view what) {
  return fmt::format("k{}_{}", kernel.number, what);
}

bool is_forced(const Nest& nest, const PrivateGroup& group) {
  return !nest.arrays[group.array].in_memory;
}

class KernelSpace {
 public:
  KernelSpace(const Scop& scop, const Nest& nest, const KernelPlan& kernel, const Limits& limits,
              SpaceDefinition& space)
      : scop_(scop), nest_(nest), kernel_(kernel), limits_(limits), space_(space) {}

  void add() {
    add_sizes();
    add_shared();
    const auto optional = [&](const PrivateGroup& group) { return !is_forced(nest_, group); };
    if (std::ranges::any_of(kernel_.private_groups, optional)) add_switch("private", true);
    if (has_loop(kernel_.body))
      space_.parameters.push_back(
          integer_parameter(parameter(kernel_, "unroll"), {0, 1, 2, 4, 8}, 0, 1024));
    if (kernel_.parallel == 0) return;
    if (!kernel_.shared_groups.empty()) add_switch("unroll_copy", false);
    add_switch("isolate", has_loop(kernel_.body));
    add_switch("cyclic", true);
    add_register_limit(space_, parameter(kernel_, "registers"), threads_, limits_);
  }

 private:
  Expr add_switch(const std::string& what, bool preferred) {
    space_.parameters.push_back(
        integer_parameter(parameter(kernel_, what), {0, 1}, preferred ? 1 : 0));
    return Expr::name(space_.parameters.back().name);
  }

  Expr add_size(std::string_view what, size_t d, const Choice& choice, int64_t limit) {
    const std::string name = size_parameter(kernel_, what, d).value();
    space_.parameters.push_back(
        integer_parameter(name, powers_of_two(choice.least, choice.most), choice.preferred, limit));
    return Expr::name(name);
  }

  void add_sizes() {
    const size_t axes = kernel_.parallel - kernel_.first_threaded();
    const bool reuse = kernel_.dimensions.size() > kernel_.parallel;
    tile_.assign(kernel_.first_threaded(), 1);
    Expr points = 1;
    for (size_t d = kernel_.first_threaded(); d < kernel_.parallel; ++d) {
      const size_t axis = kernel_.axis(d);
      const AxisChoices choices = choices_for(axes, axis, reuse);
      tile_.push_back(add_size("tile", d, choices.tile, max_tile));
      const Expr block = add_size("block", d, choices.block,
                                  axis == 2 ? most_threads_along_z : Limits{}.threads_per_block);
      const std::vector<int64_t> grids =
          axes == 1 ? std::vector<int64_t>{0, 128, 512, 2048} : std::vector<int64_t>{0, 8, 32, 128};
      space_.parameters.push_back(integer_parameter(size_parameter(kernel_, "grid", d).value(),
                                                    grids, 0, grid_limit(axis)));
      space_.constraints.push_back(le(block, tile_.back()));
      threads_ = threads_ * block;
      points = points * ceil_div(tile_.back(), block);
    }
    if (axes > 0)
      append(space_.constraints,
             {le(threads_, limits_.threads_per_block), le(points, most_points_per_thread)});
    for (size_t d = kernel_.parallel; d < kernel_.dimensions.size(); ++d)
      tile_.push_back(add_size("tile", d, {4, 64, 16}, max_tile));
  }

  void add_shared() {
    Expr bytes = 0;
    for (const SharedGroup& group : kernel_.shared_groups) {
      const int64_t element =
          scop_.bytes_of(nest_.variable(nest_.arrays[group.array].variable).type);
      Expr size = element;
      for (const Expr& extent : shared_extents(group, tile_, true)) size = size * extent;
      // The next array may have to skip some bytes to be aligned.
      bytes = bytes + add_switch("shared_" + group.name, true) * (size + (widest_scalar - element));
    }
    if (!kernel_.shared_groups.empty())
      space_.constraints.push_back(le(bytes, limits_.shared_bytes));
  }

  const Scop& scop_;
  const Nest& nest_;
  const KernelPlan& kernel_;
  const Limits& limits_;
  SpaceDefinition& space_;
  std::vector<Expr> tile_;
  Expr threads_ = 1;
};

}  // namespace

int64_t grid_limit(size_t axis) { return dialect_of(Language::cuda).grid_limit(axis); }

int64_t KernelConfig::thread_count() const {
  int64_t count = 1;
  for (const int64_t along : threads) count *= along;
  return count;
}

std::string kernel_name(const KernelPlan& kernel) {
  return fmt::format("wt_kernel{}", kernel.number);
}

std::optional<std::string> size_parameter(const KernelPlan& kernel, std::string_view what,
                                          size_t dimension) {
  if (dimension < kernel.first_threaded()) return std::nullopt;
  if (dimension < kernel.parallel)
    return parameter(kernel, fmt::format("{}_{}", what, "xyz"[kernel.axis(dimension)]));
  if (what != "tile") return std::nullopt;
  return parameter(kernel, fmt::format("tile_s{}", dimension - kernel.parallel));
}

std::vector<Expr> shared_extents(const SharedGroup& group, const std::vector<Expr>& tile,
                                 bool padded) {
  std::vector<Expr> extents = map_to_vector(group.sides, [&](const SharedGroup::Side& side) {
    Expr extent = 0;
    int64_t constant = side.base;
    for (size_t d = 0; d < side.slopes.size(); ++d) {
      extent = extent + tile[d] * side.slopes[d];
      constant -= side.slopes[d];
    }
    return extent + constant;
  });
  // Rows of odd length put a column's elements in different banks.
  if (padded && group.strided) extents.back() = Expr::apply(Op::bit_or, {extents.back(), 1});
  return extents;
}

SpaceDefinition nest_space(const Scop& scop, const std::vector<Nest>& nests, const Limits& limits) {
  SpaceDefinition space;
  for (const Nest& nest : nests) {
    for (const KernelPlan& kernel : nest.kernels) {
      const size_t first = space.parameters.size();
      KernelSpace(scop, nest, kernel, limits, space).add();
      for (size_t i = first; i < space.parameters.size(); ++i)
        space.parameters[i].kernel = kernel_name(kernel);
    }
  }
  return space;
}

KernelConfig kernel_config(const Nest& nest, const KernelPlan& kernel, const Config& config,
                           Language language) {
  const bool device = language != Language::c;
  const auto value = [&](const std::optional<std::string>& name, int64_t absent) {
    return name && config.contains(*name) ? integer_of(config, *name) : absent;
  };
  const auto on_device = [&](const std::string& what) {
    return device ? value(parameter(kernel, what), 0) : 0;
  };
  KernelConfig chosen;
  for (size_t d = 0; d < kernel.dimensions.size(); ++d) {
    chosen.tile.push_back(value(size_parameter(kernel, "tile", d), 1));
    chosen.threads.push_back(device ? value(size_parameter(kernel, "block", d), 1) : 1);
    chosen.blocks.push_back(value(size_parameter(kernel, "grid", d), 0));
  }
  for (const PrivateGroup& group : kernel.private_groups) {
    if (is_forced(nest, group) || on_device("private") != 0)
      chosen.private_groups.push_back(&group);
  }
  for (const SharedGroup& group : kernel.shared_groups) {
    if (on_device("shared_" + group.name) != 0) chosen.shared_groups.push_back(&group);
  }
  chosen.cyclic = on_device("cyclic") != 0;
  chosen.isolate = value(parameter(kernel, "isolate"), 0) != 0;
  chosen.unroll = on_device("unroll");
  chosen.unroll_copies = on_device("unroll_copy") != 0;
  chosen.register_limit = on_device("registers");
  return chosen;
}

}  // namespace warptune::codegen::polyhedral
