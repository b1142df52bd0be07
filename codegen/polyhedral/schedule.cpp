// Chooses a schedule, and cuts it into kernels.

#include <isl/schedule.h>
#include <isl/schedule_node.h>

#include <algorithm>
#include <ranges>

#include "codegen/polyhedral/model.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

constexpr unsigned long scheduler_operations = 20'000'000;
constexpr size_t most_sequential_tiles = 2;
constexpr long tail_iterations = 4;

/// Walks down a schedule tree. Parallelism is read from the dependences and not from the tree's
/// flags, so that any valid schedule will do.
class Placer {
 public:
  explicit Placer(const Folding& folding) : folding_(folding) {}

  /// `outer` has the instances, host loops and time so far; `open` are the dependences that those
  /// leave to be honoured.
  std::vector<Placement> place(isl::schedule_node node, Placement outer,
                               isl::union_map open) const {
    while (node.has_children() && !node.isa<isl::schedule_node_band>() && node.n_children() == 1)
      node = node.child(0);
    open = open.intersect_domain(outer.instances).intersect_range(outer.instances);
    std::vector<Placement> kernels;
    if (node.isa<isl::schedule_node_band>()) {
      kernels = place_band(node, outer, open);
    } else if (node.has_children()) {
      kernels = place_sequence(node, outer, open);
    }
    if (std::ranges::any_of(kernels, &Placement::parallel)) return kernels;
    outer.inner = order_below(node, outer.instances);
    return {outer};
  }

 private:
  static isl::union_map order_below(const isl::schedule_node& node,
                                    const isl::union_set& instances) {
    return isl::manage(isl_schedule_node_get_subtree_schedule_union_map(node.get()))
        .intersect_domain(instances);
  }

  bool is_thin(const Placement& kernel) const {
    if (!folding_.merges || kernel.tiled.size() > 1) return false;
    std::vector<isl::union_map> members = kernel.host;
    append(members, kernel.tiled);
    return joined(members, kernel.instances).every_map([](const isl::map& place) {
      return place.is_injective();
    });
  }

  std::vector<Placement> place_sequence(const isl::schedule_node& node, const Placement& outer,
                                        const isl::union_map& open) const {
    std::vector<Placement> kernels;
    for (int i = 0; i < static_cast<int>(node.n_children()); ++i) {
      Placement part = outer;
      part.instances =
          outer.instances.intersect(node.child(i).as<isl::schedule_node_filter>().filter());
      if (part.instances.is_empty()) continue;
      part.time.push_back(i);
      const std::vector<Placement> found = place(node.child(i), part, open);
      const bool alone = found.size() == 1 && found[0].time.size() == part.time.size();
      if (!alone ||
          !(join_block(kernels, found[0], node, open) || join_grid(kernels, found[0], open)))
        append(kernels, found);
    }
    return kernels;
  }

  static isl::union_map between(const Placement& earlier, const Placement& later,
                                const isl::union_map& open) {
    return open.intersect_domain(earlier.instances).intersect_range(later.instances);
  }

  /// Kernels that one block runs need only one launch. `next` may pass those that it does not need.
  bool join_block(std::vector<Placement>& kernels, const Placement& next,
                  const isl::schedule_node& sequence, const isl::union_map& open) const {
    const auto fits_block = [&](const Placement& kernel) {
      return kernel.time.size() == next.time.size() && (kernel.parallel == 0 || is_thin(kernel));
    };
    if (!fits_block(next)) return false;
    for (Placement& kernel : kernels | std::views::reverse) {
      if (fits_block(kernel)) {
        kernel.parallel = 0;
        kernel.tiled.clear();
        kernel.instances = kernel.instances.unite(next.instances);
        kernel.inner = order_below(sequence, kernel.instances);
        return true;
      }
      if (!between(kernel, next, open).is_empty()) break;
    }
    return false;
  }

  /// Neighbours with the same axes can share a grid if no dependence leaves its point.
  bool join_grid(std::vector<Placement>& kernels, const Placement& next,
                 const isl::union_map& open) const {
    if (!folding_.merges || kernels.empty()) return false;
    Placement both = kernels.back();
    if (both.time.size() != next.time.size() || next.parallel < 2 ||
        both.parallel != next.parallel || both.tiled.size() > both.parallel ||
        next.tiled.size() > next.parallel)
      return false;
    for (size_t d = 0; d < next.parallel; ++d) both.tiled[d] = both.tiled[d].unite(next.tiled[d]);
    both.instances = both.instances.unite(next.instances);
    if (!between(kernels.back(), next, open)
             .is_subset(same_value(joined(both.tiled, both.instances))))
      return false;
    const auto in_turn = [](const Placement& kernel, int turn) {
      const isl::union_pw_aff position = isl::manage(isl_union_pw_aff_val_on_domain(
          kernel.instances.copy(), isl::val(kernel.instances.ctx(), turn).release()));
      return joined({position.as_union_map(), kernel.inner}, kernel.instances);
    };
    both.inner = in_turn(kernels.back(), 0).unite(in_turn(next, 1));
    kernels.back() = both;
    return true;
  }

  /// Whether `member` takes several values even once `outer` have theirs.
  static bool varies(const isl::union_map& member, const std::vector<isl::union_map>& outer,
                     const isl::union_set& instances) {
    return !joined(outer, instances).reverse().apply_range(member).is_single_valued();
  }

  std::vector<Placement> place_band(isl::schedule_node node, Placement outer,
                                    isl::union_map open) const {
    std::vector<isl::union_map> members;
    for (; node.isa<isl::schedule_node_band>(); node = node.child(0)) {
      const isl::multi_union_pw_aff band = node.as<isl::schedule_node_band>().partial_schedule();
      for (int i = 0; i < static_cast<int>(band.size()); ++i) {
        members.push_back(band.at(i).as_union_map().intersect_domain(outer.instances));
      }
    }
    for (; !members.empty(); members.erase(members.begin())) {
      if (take_parallel(members, outer, open)) {
        take_sequential(members, outer, open);
        outer.inner = isl::manage(
            isl_union_map_flat_range_product(joined(members, outer.instances).release(),
                                             order_below(node, outer.instances).release()));
        return {outer};
      }
      if (outer.host.size() == folding_.host_loops) return {};
      open = open.intersect(same_value(members[0]));
      outer.host.push_back(members[0]);
      outer.time.push_back(none);
    }
    return place(node, outer, open);
  }

  /// A member along which no dependence moves can go outermost, wherever it stands.
  static bool take_parallel(std::vector<isl::union_map>& members, Placement& kernel,
                            const isl::union_map& open) {
    std::vector<isl::union_map> fixed = kernel.host;
    std::erase_if(members, [&](const isl::union_map& member) {
      if (!open.is_subset(same_value(member)) || !varies(member, fixed, kernel.instances))
        return false;
      fixed.push_back(member);
      kernel.tiled.push_back(member);
      return true;
    });
    kernel.parallel = kernel.tiled.size();
    return kernel.parallel > 0;
  }

  /// Members along which no dependence moves backwards can be tiled together.
  static void take_sequential(std::vector<isl::union_map>& members, Placement& kernel,
                              const isl::union_map& open) {
    while (!members.empty() && kernel.tiled.size() < kernel.parallel + most_sequential_tiles) {
      const isl::union_map& member = members[0];
      std::vector<isl::union_map> fixed = kernel.host;
      append(fixed, kernel.tiled);
      const isl::union_map forwards =
          isl::manage(isl_union_map_lex_le_union_map(member.copy(), member.copy()));
      if (!open.is_subset(forwards) || !varies(member, fixed, kernel.instances)) return;
      kernel.tiled.push_back(member);
      members.erase(members.begin());
    }
  }

  Folding folding_;
};

/// Whether each statement has only a few instances, whatever the sizes.
bool are_few(const isl::union_set& instances) {
  return instances.every_set([](const isl::set& set) {
    const isl::set spans = isl::manage(isl_map_from_domain_and_range(set.copy(), set.copy()))
                               .deltas()
                               .project_out_all_params();
    for (int d = 0; d < static_cast<int>(rank(spans)); ++d) {
      if (spans.dim_max_val(d).gt(2 * tail_iterations)) return false;
    }
    return true;
  });
}

/// Where a loop of the host dwindles to a few instances, and one block runs what follows, that
/// block takes the loop's last iterations too.
void fold_tails(const isl::schedule& schedule, std::vector<Placement>& kernels) {
  const isl::map within_tail(schedule.ctx(),
                             fmt::format("{{ [last] -> [i] : i > last - {} }}", tail_iterations));
  for (size_t next = 1; next < kernels.size(); ++next) {
    Placement& block = kernels[next];
    if (block.parallel > 0 || !block.host.empty() || kernels[next - 1].host.empty()) continue;
    size_t first = next - 1;
    while (first > 0 && kernels[first - 1].shares_outermost_loop(kernels[first])) --first;
    const isl::union_map iteration = outermost_iteration({&kernels[first], next - first});
    const isl::union_set tail =
        iteration.intersect_range(iteration.range().lexmax().apply(within_tail))
            .domain()
            .coalesce();
    if (!are_few(tail)) continue;
    for (size_t k = first; k < next; ++k)
      kernels[k].instances = kernels[k].instances.subtract(tail).coalesce();
    block.instances = block.instances.unite(tail);
    block.inner = schedule.map().intersect_domain(block.instances);
  }
  std::erase_if(kernels, [](const Placement& kernel) { return kernel.instances.is_empty(); });
}

}  // namespace

isl::union_map joined(const std::vector<isl::union_map>& members, const isl::union_set& instances) {
  isl::union_map all = isl::union_map::from_domain(instances);
  for (const isl::union_map& member : members) {
    all = isl::manage(isl_union_map_flat_range_product(all.release(), member.copy()));
  }
  return all;
}

isl::union_map outermost_iteration(std::span<const Placement> kernels) {
  isl::union_map all = isl::union_map::empty(kernels[0].instances.ctx());
  for (const Placement& kernel : kernels)
    all = all.unite(joined({kernel.host[0]}, kernel.instances));
  return all;
}

isl::schedule load_schedule(const Model& model, const std::string& text) {
  isl::schedule schedule;
  try {
    schedule = isl::schedule(model.context.ctx(), text);
  } catch (const isl::exception&) {
    throw InputError(
        "--load-schedule: not a schedule in isl's syntax; start from one of --save-schedule");
  }
  if (!model.instances.is_subset(schedule.domain())) {
    throw InputError(
        "--load-schedule: it lacks statements of this region; start from one of --save-schedule");
  }
  schedule = isl::manage(isl_schedule_intersect_domain(schedule.release(), model.instances.copy()));
  const isl::union_map times = uniform_length(schedule.map()).intersect_domain(model.instances);
  bool plain = model.instances.is_subset(times.domain()) && times.is_single_valued();
  times.foreach_map([&](const isl::map& map) { plain = plain && map.is_injective(); });
  schedule.root().foreach_descendant_top_down([&](const isl::schedule_node& node) {
    plain = plain && !node.isa<isl::schedule_node_extension>() &&
            !node.isa<isl::schedule_node_expansion>();
    return true;
  });
  if (!plain)
    throw InputError(
        "--load-schedule: it must give each instance of a statement a time of its own");
  if (!model.dependences.is_subset(
          isl::manage(isl_union_map_lex_lt_union_map(times.copy(), times.copy())))) {
    throw InputError("--load-schedule: it breaks a dependence, and so would change the results");
  }
  return schedule;
}

std::optional<isl::schedule> compute_schedule(const Model& model) {
  allow_operations(model.context.ctx(), scheduler_operations);
  try {
    return isl::schedule_constraints::on_domain(model.instances)
        .set_context(model.context)
        .set_validity(model.dependences)
        .set_coincidence(model.dependences)
        .set_proximity(model.dependences)
        .compute_schedule();
  } catch (const isl::exception&) {
    return std::nullopt;
  }
}

std::vector<Placement> place_kernels(const Model& model, const isl::schedule& schedule,
                                     const Folding& folding) {
  const isl::union_map nothing = isl::union_map::empty(model.context.ctx());
  std::vector<Placement> placements = Placer(folding).place(
      schedule.root(), {{}, {}, 0, nothing, model.instances, {}}, model.dependences);
  if (folding.merges) fold_tails(schedule, placements);
  if (folding.overlaps) overlap_loops(model, placements);
  return placements;
}

}  // namespace warptune::codegen::polyhedral
