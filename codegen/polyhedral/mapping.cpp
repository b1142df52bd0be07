// Builds each kernel's tiles and body, and the host's loops.
//
// The bounds of a tile are parameters, so all of this is done once for all tile sizes. The point
// in the parallel dimensions is a parameter too: the body's loops cover what any point of the tile
// needs, and each statement is guarded by what its own point needs. So all threads of a block pass
// through the same loops, and one thread's points are innermost, where they share loads.

#include <fmt/core.h>

#include <algorithm>

#include "codegen/polyhedral/model.hpp"
#include "codegen/polyhedral/names.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

std::string inner_name(size_t depth) { return fmt::format("s{}", depth); }

constexpr size_t most_team_statements = 32;

isl::set named(const isl::set& set, const std::string& name) {
  return isl::manage(isl_set_set_tuple_name(set.copy(), name.c_str()));
}

/// How many references have neighbouring elements at neighbouring values of `members[chosen]`,
/// with writes counted twice.
int coalescing(const Model& model, const Placement& placement, size_t chosen) {
  std::vector<isl::union_map> members = placement.tiled;
  std::swap(members[0], members[chosen]);
  append(members, placement.host);
  members.push_back(placement.inner);
  const isl::union_map times = joined(members, placement.instances);
  int score = 0;
  for (const Reference& reference : model.references) {
    const std::optional<isl::map> time = map_of(times, statement_name(reference.statement));
    const Array& array = model.nest.arrays[reference.array];
    if (!time || array.temporary || array.extents.empty()) continue;
    const isl::map element =
        time->reverse().apply_range(leading_outputs(reference.relation, array.extents.size()));
    isl::multi_aff next = isl::multi_aff::identity_on_domain(element.space().domain());
    next = next.set_at(0, next.at(0).add_constant(1));
    const isl::set moves =
        element.reverse().apply_range(next.as_map()).apply_range(element).deltas();
    const isl::set all = isl::set::universe(moves.space());
    isl::set along_row = dimension_on(all, rank(all) - 1).ne_set(constant_on(all, 0));
    for (size_t d = 0; d + 1 < rank(all); ++d)
      along_row = along_row.intersect(dimension_on(all, d).eq_set(constant_on(all, 0)));
    if (!moves.is_empty() && moves.is_subset(along_row)) score += reference.writes ? 2 : 1;
  }
  return score;
}

/// Makes the best dimension for coalescing the last parallel one, which goes to x.
void order_for_coalescing(const Model& model, Placement& placement) {
  if (placement.parallel < 2) return;
  size_t best = 0;
  int best_score = -1;
  for (size_t d = 0; d < placement.parallel; ++d) {
    if (const int score = coalescing(model, placement, d); score >= best_score) {
      best = d;
      best_score = score;
    }
  }
  const auto at = [&](size_t d) { return placement.tiled.begin() + static_cast<ptrdiff_t>(d); };
  std::rotate(at(best), at(best + 1), at(placement.parallel));
}

class KernelBuilder {
 public:
  KernelBuilder(Model& model, const Placement& placement, const isl::set& launches, size_t number)
      : model_(model), placement_(placement), kernel_{number, placement.host.size()} {
    kernel_.parallel = placement.parallel;
    const Names host = numbered(host_name, placement.host.size());
    context_ = model.context.intersect(bind_leading(loose_hull(launches), host).params());
    std::vector<isl::union_map> members = placement.host;
    append(members, placement.tiled);
    const auto end_of_parallel =
        members.begin() + static_cast<ptrdiff_t>(host.size() + placement.parallel);
    tiling_.places = joined({members.begin(), end_of_parallel}, placement.instances);
    members.push_back(placement.inner);
    joined(members, placement.instances).foreach_map([&](const isl::map& time) {
      if (time.is_empty()) return;
      tiling_.instances.emplace(number_in(time.domain_tuple_id().name()),
                                bind_leading_inputs(time.reverse(), host).coalesce());
    });
    for (const auto& entry : tiling_.instances) kernel_.statements.push_back(entry.first);
  }

  KernelPlan build() {
    tile();
    kernel_.body = generate_body(kernel_.dimensions.size());
    find_groups(model_, tiling_, kernel_);
    if (suits_teams()) {
      Code body = kernel_.dimensions.size() == kernel_.parallel ? kernel_.body
                                                                : generate_body(kernel_.parallel);
      mark_spread_loops(model_, tiling_, kernel_.parallel, body);
      if (has_spread_loop(body, false)) kernel_.team_body = std::move(body);
    }
    return kernel_;
  }

 private:
  /// Where points share data along two axes, tiles serve them better.
  bool suits_teams() const {
    return has_loop(kernel_.body) && kernel_.statements.size() <= most_team_statements &&
           (kernel_.parallel < 2 || kernel_.shared_groups.size() < 2);
  }

  /// As the deepest statement sees it, such as "i + j".
  std::string meaning(size_t dimension) const {
    const size_t deepest = *std::ranges::max_element(
        kernel_.statements, {}, [&](size_t s) { return rank(model_.domains[s]); });
    const Names counters =
        map_to_vector(model_.nest.statements[deepest].iterators,
                      [&](int64_t iterator) { return model_.nest.variable(iterator).name; });
    const isl::map value = bind_leading_inputs(
        map_of(placement_.tiled[dimension], statement_name(deepest)).value(), counters);
    const isl::pw_aff function = isl::manage(isl_set_dim_max(value.range().release(), 0));
    return to_expr(function, function.domain().params()).text();
  }

  void tile() {
    const size_t count = placement_.tiled.size();
    isl::set points = isl::set::empty(universe(context_.ctx(), count).space());
    for (const auto& [statement, instances] : tiling_.instances)
      points = points.unite(leading(instances.domain(), count));
    points = without_strides(points);
    busy_ = bind_leading(loose_hull(leading(points, kernel_.parallel)),
                         numbered(point_name, kernel_.parallel))
                .params();
    const isl::set launch = context_;
    for (size_t d = 0;; ++d) {
      if (d == kernel_.parallel) {
        const isl::set occupied = loose_hull(within_tile(points, d).params());
        kernel_.occupied = to_expr(occupied, context_);
        context_ = context_.intersect(occupied);
      }
      if (d >= kernel_.parallel) tiling_.contexts.emplace(d, context_);
      if (d == count) return;
      const bool parallel = d < kernel_.parallel;
      const Bounds bounds = bounds_of(only_dimension(parallel ? points : within_tile(points, d), d),
                                      parallel ? launch : context_);
      kernel_.dimensions.push_back({bounds.lower, bounds.upper, meaning(d)});
      context_ = context_.intersect(bind_leading(bounds.known, {first_name(d)}).params())
                     .intersect(bind_leading(bounds.known, {last_name(d)}).params())
                     .intersect(parameter_on(context_, first_name(d))
                                    .le_set(parameter_on(context_, last_name(d))));
    }
  }

  /// The loops within a tile of the first `tiled` dimensions.
  Code generate_body(size_t tiled) const {
    const isl::set& known = tiling_.contexts.at(tiled);
    const Names point = numbered(point_name, kernel_.parallel);
    const isl::set in_tile =
        bind_leading(within_tile(universe(context_.ctx(), point.size()), point.size()), point)
            .params();
    isl::union_map order = isl::union_map::empty(context_.ctx());
    for (const auto& [statement, instances] : tiling_.instances) {
      const isl::set needed =
          project_out(within_tile(instances.domain(), tiled), 0, kernel_.parallel);
      const isl::set steps = without_strides(needed).gist_params(known);
      order = order.unite(steps.identity().set_domain_tuple(statement_name(statement)));
    }
    isl::set context = isl::manage(isl_set_align_params(known.copy(), in_tile.space().release()));
    for (const size_t statement : kernel_.statements) {
      for (const isl::pw_aff& value : model_.iterator_values[statement]) {
        context = isl::manage(isl_set_align_params(context.release(), value.space().release()));
      }
    }
    return generate_loops(
        order, context, inner_name,
        [&](const isl::pw_multi_aff& step, const isl::ast_build& build) {
          const size_t statement = number_in(step.range_tuple_id().name());
          const isl::map instance =
              isl::manage(isl_map_reset_tuple_id(step.as_map().release(), isl_dim_out))
                  .apply_range(bind_leading_inputs(tiling_.instances.at(statement), point));
          const isl::set reached = step.domain().intersect_params(known.intersect(in_tile));
          const isl::set guard = instance.domain().coalesce().gist(reached);
          Code leaf{.kind = Code::Kind::leaf, .target = statement};
          leaf.condition = to_expr(guard, build);
          if (instance.is_empty()) return Code{};
          leaf.everywhere = leaf.condition.constant() == 1 ||
                            (point.size() > 1 && reached.intersect_params(busy_).is_subset(guard));
          const isl::pw_multi_aff function = instance.as_pw_multi_aff();
          for (const isl::pw_aff& value : model_.iterator_values[statement]) {
            leaf.values.push_back(
                to_expr(value.pullback(function).coalesce().gist(instance.domain()), build));
          }
          return leaf;
        });
  }

  Model& model_;
  const Placement& placement_;
  KernelPlan kernel_;
  isl::set context_;
  /// Holds at each point of the parallel dimensions that has work.
  isl::set busy_;
  Tiling tiling_;
};

/// From the values of the host's loops to the launch's place in time.
isl::map time_of(const isl::set& launches, const Placement& placement) {
  const isl::set all = isl::set::universe(launches.space());
  isl::map time = map_from(launches);
  size_t loop = 0;
  for (const int64_t position : placement.time) {
    time = join_outputs(
        time, to_map(position == none ? dimension_on(all, loop++) : constant_on(all, position)));
  }
  return time;
}

}  // namespace

isl::set within_tile(const isl::set& points, size_t dimensions) {
  isl::set result = points;
  for (size_t d = 0; d < dimensions; ++d) {
    const isl::pw_aff value = dimension_on(points, d);
    result = result.intersect(value.ge_set(parameter_on(points, first_name(d))))
                 .intersect(value.le_set(parameter_on(points, last_name(d))));
  }
  return result;
}

isl::union_map map_kernels(Model& model, std::vector<Placement> placements) {
  isl::union_map launch_times = isl::union_map::empty(model.context.ctx());
  isl::union_map instance_times = launch_times;
  for (Placement& placement : placements) {
    order_for_coalescing(model, placement);
    const isl::union_map host = joined(placement.host, placement.instances);
    const isl::set launches = host.range().as_set().coalesce();
    const size_t index = model.nest.kernels.size();
    model.nest.kernels.push_back(placement.overlapped
                                     ? *placement.overlapped
                                     : KernelBuilder(model, placement, launches, index).build());
    launch_times =
        launch_times.unite(time_of(named(launches, fmt::format("K{}", index)), placement));
    instance_times = instance_times.unite(host.apply_range(time_of(launches, placement)));
  }
  model.nest.host = generate_loops(
      launch_times, model.context, host_name,
      [&](const isl::pw_multi_aff& launch, const isl::ast_build& build) {
        Code leaf{.kind = Code::Kind::leaf, .target = number_in(launch.range_tuple_id().name())};
        for (size_t d = 0; d < model.nest.kernels[leaf.target].host_depth; ++d) {
          leaf.values.push_back(to_expr(launch.at(static_cast<int>(d)), build));
        }
        return leaf;
      });
  return uniform_length(instance_times);
}

}  // namespace warptune::codegen::polyhedral
