#include "codegen/polyhedral/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "codegen/dialect.hpp"
#include "codegen/polyhedral/cost.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

constexpr int64_t most_points_per_thread = 128;
constexpr int64_t most_threads_along_z = 64;
constexpr int64_t most_lanes = 1024;
constexpr int64_t most_overlapped_steps = 32;
constexpr int64_t most_overlap_side = 1024;
constexpr int64_t usual_overlap_bytes = 32768;
/// The points from which tiles of 128 by 128 give most multiprocessors a block.
constexpr double many_points = 1e6;
constexpr double few_points = 32768;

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

bool is_forced(const Nest& nest, const PrivateGroup& group) {
  return !nest.arrays[group.array].in_memory;
}

bool has_guards(const Code& code) {
  return (code.kind == Code::Kind::leaf && !code.everywhere) ||
         std::ranges::any_of(code.children, has_guards);
}

/// The bytes of partial results that a thread of a team passes through shared memory.
int64_t exchanged_bytes(const Code& body, bool strict) {
  std::set<std::pair<size_t, Scalar>> arrays;
  const std::function<void(const Code&)> collect = [&](const Code& code) {
    for (size_t i = 0; code.is_spread(strict) && i < code.reductions.size(); ++i)
      arrays.emplace(i, code.reductions[i].place().type.scalar);
    std::ranges::for_each(code.children, collect);
  };
  collect(body);
  int64_t bytes = 0;
  for (const auto& array : arrays) bytes += size_of(array.second);
  return bytes;
}

class KernelSpace {
 public:
  KernelSpace(const Nest& nest, const KernelPlan& kernel, const KernelShape& shape,
              const Limits& limits, bool strict, SpaceDefinition& space)
      : nest_(nest),
        kernel_(kernel),
        shape_(shape),
        limits_(limits),
        strict_(strict),
        space_(space) {}

  void add() {
    if (kernel_.overlap) return add_overlap(*kernel_.overlap);
    add_sizes();
    add_leads();
    add_lanes();
    add_shared();
    const auto optional = [&](const PrivateGroup& group) { return !is_forced(nest_, group); };
    if (std::ranges::any_of(kernel_.private_groups, optional)) add_switch("private", true);
    if (has_loop(kernel_.body)) add_values("unroll", {0, 1, 2, 4, 8}, usual_unroll(), 1024);
    if (kernel_.parallel > 0) {
      if (!kernel_.shared_groups.empty()) add_switch("unroll_copy", true);
      add_switch("isolate", has_loop(kernel_.body) || axes() > 1);
      if (axes() > 1 && !is_product()) add_switch("stream", is_sweep());
      add_switch("cyclic", true);
      add_register_limit(space_, kernel_parameter(kernel_, "registers"), threads_, limits_);
    }
    if (!threads_.constant()) space_.constraints.push_back(le(threads_, limits_.threads_per_block));
  }

 private:
  Expr add_values(const std::string& what, const std::vector<int64_t>& values, int64_t preferred,
                  int64_t open_up_to = 0) {
    space_.parameters.push_back(
        integer_parameter(kernel_parameter(kernel_, what), values, preferred, open_up_to));
    return Expr::name(space_.parameters.back().name);
  }

  Expr add_switch(const std::string& what, bool preferred) {
    return add_values(what, {0, 1}, preferred ? 1 : 0);
  }

  Expr add_size(std::string_view what, size_t d, const Choice& choice, int64_t limit) {
    const std::string name = size_parameter(kernel_, what, d).value();
    space_.parameters.push_back(
        integer_parameter(name, powers_of_two(choice.least, choice.most), choice.preferred, limit));
    return Expr::name(name);
  }

  size_t axes() const { return kernel_.parallel - kernel_.first_threaded(); }
  bool has_teams() const { return has_spread_loop(kernel_.team_body, strict_); }

  /// Whether points accumulate in registers from staged data that the points along x share, or
  /// those along y. Each further point of a thread then saves loads.
  bool is_product() const {
    const auto moves = [&](const SharedGroup& group, size_t axis) {
      return std::ranges::any_of(group.sides, [&](const SharedGroup::Side& side) {
        return side.slopes[kernel_.parallel - 1 - axis] != 0;
      });
    };
    const auto is_shared_along = [&](size_t axis) {
      return std::ranges::any_of(kernel_.shared_groups, [&](const SharedGroup& group) {
        return group.depth > kernel_.parallel && !moves(group, axis) && moves(group, 1 - axis);
      });
    };
    return axes() >= 2 && !kernel_.private_groups.empty() && is_shared_along(0) &&
           is_shared_along(1);
  }

  int64_t usual_unroll() const {
    if (is_product() && !has_guards(kernel_.body)) return 8;
    return shape_.lanes > 1 ? 4 : 0;
  }

  /// Whether each point runs once and reads along rows. Caches and registers then do what staging
  /// would, without its barriers.
  bool is_sweep() const {
    return !has_loop(kernel_.body) &&
           std::ranges::none_of(kernel_.shared_groups, &SharedGroup::strided);
  }

  /// Eight by eight points to a thread where the registers allow, and else four by four.
  AxisChoices product_choices(AxisChoices choices, size_t axis) const {
    int64_t held = 0;
    for (const PrivateGroup& group : kernel_.private_groups) held += bytes_of_element(nest_, group);
    const bool roomy = held <= 4 && kernel_.shared_groups.size() == 2 && axes() == 2;
    const bool large = shape_.points >= many_points;
    choices.tile.preferred = axis == 2 ? 1 : roomy && large ? 128 : 64;
    choices.block.preferred = axis == 2 ? 1 : roomy && !large ? 8 : 16;
    choices.tile.most = std::max(roomy ? 256 : choices.tile.most, choices.tile.preferred);
    return choices;
  }

  AxisChoices choices_along(size_t axis) const {
    AxisChoices choices = choices_for(axes(), axis, kernel_.dimensions.size() > kernel_.parallel);
    if (is_product()) return product_choices(choices, axis);
    // Few points are better shared among many multiprocessors.
    if (axes() == 1 && has_loop(kernel_.body) && shape_.points < few_points)
      choices.tile.preferred = choices.block.preferred = warp_size;
    if (has_teams()) choices.block.least = 1;
    if (shape_.lanes > 1) {
      choices.block.preferred = axis == 0 ? shape_.teams : 1;
      choices.tile.preferred = std::max(choices.tile.least, choices.block.preferred);
    }
    return choices;
  }

  void add_axes(const std::function<AxisChoices(size_t)>& choices_of) {
    tile_.assign(kernel_.first_threaded(), 1);
    Expr points = 1;
    for (size_t d = kernel_.first_threaded(); d < kernel_.parallel; ++d) {
      const size_t axis = kernel_.axis(d);
      const AxisChoices choices = choices_of(axis);
      tile_.push_back(add_size("tile", d, choices.tile, max_tile));
      const Expr block = add_size("block", d, choices.block,
                                  axis == 2 ? most_threads_along_z : Limits{}.threads_per_block);
      const std::vector<int64_t> grids = axes() == 1 ? std::vector<int64_t>{0, 128, 512, 2048}
                                                     : std::vector<int64_t>{0, 8, 32, 128};
      space_.parameters.push_back(integer_parameter(size_parameter(kernel_, "grid", d).value(),
                                                    grids, 0, grid_limit(axis)));
      space_.constraints.push_back(le(block, tile_.back()));
      threads_ = threads_ * block;
      points = points * ceil_div(tile_.back(), block);
    }
    if (axes() > 0) space_.constraints.push_back(le(points, most_points_per_thread));
  }

  void add_leads() {
    if (axes() < 2) return;
    std::vector<int64_t> leads = {0, 1, 2};
    leads.resize(axes());
    const Expr lead = add_values("lead_threads", leads, 0);
    add_values("lead_blocks", leads, 0);
    const Expr along_x = Expr::name(kernel_parameter(kernel_, "block_x"));
    if (axes() == 3)
      space_.constraints.push_back(either(lt(lead, 2), le(along_x, most_threads_along_z)));
  }

  /// The largest box that is sure to fit, grown where the halo takes most of a side.
  std::vector<int64_t> usual_box(const Overlap& overlap) const {
    std::vector<int64_t> box;
    int64_t bytes = bytes_of_position(nest_, overlap);
    for (size_t d = 0; d < axes(); ++d) bytes *= box.emplace_back(least_side(overlap, d));
    for (; 2 * bytes <= usual_overlap_bytes; bytes *= 2) {
      const auto roominess = [&](size_t d) { return box[d] * 64 / (overlap.growth(d) + 1); };
      size_t tightest = axes() - 1;
      for (size_t d = 0; d < axes(); ++d)
        tightest = roominess(d) < roominess(tightest) ? d : tightest;
      if (box[tightest] >= most_overlap_side) break;
      box[tightest] *= 2;
    }
    return box;
  }

  /// Here a tile is counted with its halo, so that a block's threads divide it.
  void add_overlap(const Overlap& overlap) {
    const std::vector<int64_t> box = usual_box(overlap);
    add_axes([&](size_t axis) {
      const size_t d = axes() - 1 - axis;
      AxisChoices choices = choices_for(axes(), axis, false);
      choices.tile = {std::max(least_side(overlap, d), box[d] / 4), 2 * box[d], box[d]};
      choices.block.preferred = std::min(choices.block.preferred, box[d]);
      choices.block.least = std::min(choices.block.least, choices.tile.least);
      return choices;
    });
    int64_t usual = most_overlapped_steps;
    for (size_t d = 0; d < axes(); ++d) {
      while (usual > 1 && 4 * usual * overlap.growth(d) > box[d]) usual /= 2;
    }
    const Expr steps = add_values("steps", powers_of_two(1, most_overlapped_steps), usual, 1024);
    Expr bytes = bytes_of_position(nest_, overlap);
    for (size_t d = 0; d < axes(); ++d) {
      // Where the halo takes over three quarters of a side, little but repeated work is left.
      const Expr halo = steps * overlap.growth(d);
      if (overlap.growth(d) > 0)
        space_.constraints.push_back(
            select(eq(steps, 1), lt(halo, tile_[d]), le(4 * halo, 3 * tile_[d])));
      bytes = bytes * tile_[d];
    }
    space_.constraints.push_back(le(bytes, limits_.shared_bytes));
    space_.constraints.push_back(le(threads_, limits_.threads_per_block));
  }

  void add_sizes() {
    add_axes([&](size_t axis) { return choices_along(axis); });
    const bool crowded = is_product() && kernel_.shared_groups.size() > 2;
    for (size_t d = kernel_.parallel; d < kernel_.dimensions.size(); ++d)
      tile_.push_back(add_size("tile", d, {4, 64, crowded ? 8 : 16}, max_tile));
  }

  void add_lanes() {
    if (kernel_.team_body.is_empty()) return;
    std::vector<int64_t> values = {1};
    if (has_teams()) append(values, powers_of_two(4, most_lanes));
    lanes_ = add_values("lanes", values, shape_.lanes);
    if (kernel_.parallel > 0)
      add_values("adjacent", has_teams() ? std::vector<int64_t>{0, 1} : std::vector<int64_t>{1},
                 shape_.adjacent_lanes ? 1 : 0);
    for (const PrivateGroup& group : kernel_.private_groups) {
      if (is_forced(nest_, group))
        team_bytes_ = team_bytes_ + (threads_ + 1) * bytes_of_element(nest_, group);
    }
    threads_ = threads_ * lanes_;
    team_bytes_ = team_bytes_ + threads_ * exchanged_bytes(kernel_.team_body, strict_);
  }

  void add_shared() {
    const auto& groups = kernel_.shared_groups;
    const auto is_ahead = [&](const SharedGroup& group) { return can_prefetch(kernel_, group); };
    const Expr stages = std::ranges::any_of(groups, is_ahead)
                            ? add_values("stages", {1, 2}, is_product() ? 2 : 1)
                            : 1;
    const Expr vector = groups.empty() ? 0 : add_switch("vector", is_product());
    if (std::ranges::any_of(groups, [](const SharedGroup& group) { return group.factor != none; }))
      add_switch("prescale", is_product());
    if (is_product() && kernel_.parallel == 2) add_values("warp_x", {0, 4, 8}, 8);
    Expr bytes = 0;
    for (const SharedGroup& group : groups) {
      const int64_t element = bytes_of_element(nest_, group);
      Expr size = is_ahead(group) ? stages * element : element;
      for (const Expr& extent : shared_extents(nest_, kernel_, group, tile_, vector))
        size = size * extent;
      // The next array may have to skip some bytes to be aligned.
      bytes = bytes +
              add_switch("shared_" + group.name, !is_sweep()) * (size + (vector_bytes - element));
    }
    bytes = select(eq(lanes_, 1), bytes, team_bytes_);
    if (!bytes.constant()) space_.constraints.push_back(le(bytes, limits_.shared_bytes));
  }

  const Nest& nest_;
  const KernelPlan& kernel_;
  const KernelShape& shape_;
  const Limits& limits_;
  bool strict_;
  SpaceDefinition& space_;
  std::vector<Expr> tile_;
  Expr threads_ = 1;
  Expr lanes_ = 1;
  Expr team_bytes_ = 0;
};

void add_kernels(const Nest& nest, const Estimate& expected, const Limits& limits, bool strict,
                 SpaceDefinition& space) {
  for (size_t k = 0; k < nest.kernels.size(); ++k) {
    const size_t first = space.parameters.size();
    KernelSpace(nest, nest.kernels[k], expected.kernels[k], limits, strict, space).add();
    for (size_t i = first; i < space.parameters.size(); ++i)
      space.parameters[i].kernel = kernel_name(nest.kernels[k]);
  }
}

void add_launching(const std::vector<Nest>& nests, const Limits& limits, SpaceDefinition& space) {
  bool loops = false;
  bool several = false;
  for (const Nest& nest : nests) {
    for (size_t choice = 0; choice < nest.schedules(); ++choice) {
      loops = loops || has_loop(nest.under(choice).host) || nest.under(choice).overlaps();
      several = several || nest.under(choice).kernels.size() > 1;
    }
  }
  const auto add = [&](const char* name, std::vector<int64_t> values, int64_t open_up_to) {
    if (!limits.is_cuda()) values.resize(1);
    space.parameters.push_back(integer_parameter(name, values, 0, open_up_to));
  };
  if (loops || several) add(graph_parameter, {0, 1}, 1);
  if (loops || several) add(dependent_launch_parameter, {0, 1}, 1);
  if (loops) add(cooperative_parameter, {0, 1, 4}, 32);
}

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
    return kernel_parameter(kernel, fmt::format("{}_{}", what, "xyz"[kernel.axis(dimension)]));
  if (what != "tile") return std::nullopt;
  return kernel_parameter(kernel, fmt::format("tile_s{}", dimension - kernel.parallel));
}

bool is_read_along_rows(const KernelPlan& kernel, const SharedGroup& group) {
  const auto moves_with_point = [&](const SharedGroup::Side& side) {
    return std::ranges::any_of(std::span(side.slopes).first(kernel.parallel),
                               [](int64_t slope) { return slope != 0; });
  };
  return group.within_array && group.depth > kernel.parallel &&
         !moves_with_point(group.sides.back()) &&
         std::ranges::any_of(group.sides, moves_with_point);
}

std::vector<Expr> box_extents(const SharedGroup& group, const std::vector<Expr>& tile) {
  return map_to_vector(group.sides, [&](const SharedGroup::Side& side) {
    Expr extent = 0;
    int64_t constant = side.base;
    for (size_t d = 0; d < side.slopes.size(); ++d) {
      extent = extent + tile[d] * side.slopes[d];
      constant -= side.slopes[d];
    }
    return extent + constant;
  });
}

std::vector<Expr> shared_extents(const Nest& nest, const KernelPlan& kernel,
                                 const SharedGroup& group, const std::vector<Expr>& tile,
                                 const Expr& vector) {
  std::vector<Expr> extents = box_extents(group, tile);
  const Expr row = extents.back();
  // Rows of an odd number of elements, or of vectors, put a column's accesses in different banks.
  const auto odd = [&](int64_t run) {
    return Expr::apply(Op::bit_or, {ceil_div(row, run), 1}) * run;
  };
  if (group.strided) extents.back() = odd(1);
  if (is_read_along_rows(kernel, group))
    extents.back() =
        select(vector, odd(vector_bytes / bytes_of_element(nest, group)), extents.back());
  return extents;
}

std::string kernel_parameter(const KernelPlan& kernel, std::string_view what) {
  return fmt::format("k{}_{}", kernel.number, what);
}

std::string schedule_parameter(size_t region) {
  return region == 0 ? "schedule" : fmt::format("schedule_{}", region + 1);
}

int64_t bytes_of_element(const Nest& nest, const Group& group) {
  return size_of(nest.variable(nest.arrays[group.array].variable).type.scalar);
}

int64_t bytes_of_position(const Nest& nest, const Overlap& overlap) {
  int64_t bytes = 0;
  for (const Overlap::Pair& pair : overlap.pairs) bytes += bytes_of_element(nest, {pair.array});
  return bytes;
}

int64_t least_side(const Overlap& overlap, size_t dimension) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(overlap.growth(dimension) + 1)));
}

bool can_prefetch(const KernelPlan& kernel, const SharedGroup& group) {
  return group.depth > kernel.parallel &&
         std::ranges::all_of(kernel.shared_groups, [&](const SharedGroup& other) {
           return other.depth < group.depth || (other.depth == group.depth && other.within_array);
         });
}

SpaceDefinition nest_space(const std::vector<Nest>& nests, const Limits& limits, const Sizes& sizes,
                           bool strict) {
  /// What the model must expect to gain, to pass over an earlier schedule.
  constexpr double clear_gain = 1.05;
  SpaceDefinition space;
  for (size_t region = 0; region < nests.size(); ++region) {
    const Nest& nest = nests[region];
    const Sizes planned = typical_sizes(nest, sizes);
    Parameter schedule = integer_parameter(schedule_parameter(region), {}, 0);
    double least = HUGE_VAL;
    for (size_t choice = 0; choice < nest.schedules(); ++choice) {
      const Estimate expected = estimate(nest.under(choice), planned, strict);
      add_kernels(nest.under(choice), expected, limits, strict, space);
      if (strict && nest.under(choice).reorders) continue;
      schedule.values.emplace_back(static_cast<int64_t>(choice));
      // The model knows nothing of overlapped tiles, so only a measurement picks them.
      if (nest.under(choice).overlaps() || expected.microseconds * clear_gain >= least) continue;
      least = expected.microseconds;
      schedule.preferred = schedule.values.back();
    }
    if (schedule.values.empty()) {
      throw InputError(
          "--load-schedule: it reorders sums of reals, which fp=strict forbids; add --case "
          "fp=fused");
    }
    if (nest.schedules() > 1) space.parameters.push_back(schedule);
  }
  add_launching(nests, limits, space);
  return space;
}

std::vector<const Nest*> scheduled(const std::vector<Nest>& nests, const Config& config) {
  std::vector<const Nest*> chosen;
  for (size_t region = 0; region < nests.size(); ++region) {
    const std::string name = schedule_parameter(region);
    chosen.push_back(&nests[region].under(config.contains(name) ? integer_of(config, name) : 0));
  }
  return chosen;
}

KernelConfig kernel_config(const Nest& nest, const KernelPlan& kernel, const Config& config,
                           Language language) {
  const bool device = language != Language::c;
  const auto value = [&](const std::optional<std::string>& name, int64_t absent) {
    return name && config.contains(*name) ? integer_of(config, *name) : absent;
  };
  const auto on_device = [&](const std::string& what) {
    return device ? value(kernel_parameter(kernel, what), 0) : 0;
  };
  KernelConfig chosen;
  chosen.lanes = std::max<int64_t>(on_device("lanes"), 1);
  chosen.adjacent_lanes = on_device("adjacent") != 0;
  const bool teams = chosen.lanes > 1;
  chosen.steps = value(kernel_parameter(kernel, "steps"), 1);
  chosen.thread_lead = on_device("lead_threads");
  chosen.block_lead = on_device("lead_blocks");
  chosen.prescale = on_device("prescale") != 0;
  for (size_t d = 0; d < kernel.dimensions.size(); ++d) {
    chosen.threads.push_back(device ? value(size_parameter(kernel, "block", d), 1) : 1);
    chosen.tile.push_back(teams ? chosen.threads[d] : value(size_parameter(kernel, "tile", d), 1));
    chosen.blocks.push_back(value(size_parameter(kernel, "grid", d), 0));
    if (kernel.overlap) chosen.tile[d] -= chosen.steps * kernel.overlap->growth(d);
  }
  for (const PrivateGroup& group : kernel.private_groups) {
    if (is_forced(nest, group) || (!teams && on_device("private") != 0))
      chosen.private_groups.push_back(&group);
  }
  for (const SharedGroup& group : kernel.shared_groups) {
    if (!teams && on_device("shared_" + group.name) != 0) chosen.shared_groups.push_back(&group);
  }
  chosen.stream = on_device("stream") != 0;
  chosen.vector = on_device("vector") != 0;
  chosen.prefetch = on_device("stages") > 1;
  chosen.warp_width = on_device("warp_x");
  chosen.cyclic = on_device("cyclic") != 0;
  chosen.isolate = value(kernel_parameter(kernel, "isolate"), 0) != 0;
  chosen.unroll = on_device("unroll");
  chosen.unroll_copies = on_device("unroll_copy") != 0;
  chosen.register_limit = on_device("registers");
  return chosen;
}

}  // namespace warptune::codegen::polyhedral
