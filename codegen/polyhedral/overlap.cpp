// Finds the loops whose steps can run in overlapped tiles.
//
// A statement is a sweep if each of its instances in a step has a position of its own, the element
// that it writes, and if it reads what the loop writes only within a fixed reach of that position.
// The values in a tile after some steps then follow from those in a slightly larger box before.

#include "codegen/polyhedral/model.hpp"
#include "codegen/polyhedral/tuning.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

constexpr size_t most_axes = 3;
constexpr size_t most_sweeps = 16;
constexpr long most_reach = 64;
/// The smallest tile must fit the shared memory of every device.
constexpr int64_t most_bytes_of_least_tile = 16384;
const std::string step_name = "s0";

isl::map unnamed(const isl::map& map) {
  return isl::manage(isl_map_reset_tuple_id(map.copy(), isl_dim_out));
}

class LoopOfSweeps {
 public:
  /// `steps` gives each of the loop's instances its iteration.
  LoopOfSweeps(const Model& model, const isl::union_map& steps) : model_(model), steps_(steps) {
    for (size_t statement = 0; statement < model.domains.size(); ++statement) {
      if (map_of(steps_, statement_name(statement))) kernel_.statements.push_back(statement);
    }
  }

  std::optional<KernelPlan> plan() {
    if (kernel_.statements.size() > most_sweeps || !find_arrays() ||
        !std::ranges::all_of(kernel_.statements, [&](size_t s) { return add_sweep(s); }) ||
        !keeps_dependences())
      return std::nullopt;
    int64_t bytes = bytes_of_position(model_.nest, overlap_);
    for (size_t d = 0; d < kernel_.parallel; ++d) bytes *= least_side(overlap_, d);
    if (bytes > most_bytes_of_least_tile) return std::nullopt;
    const auto bounds = [&](const isl::union_set& points, size_t d, const std::string& meaning) {
      const Bounds found = bounds_of(only_dimension(points.as_set(), d), model_.context);
      return Dimension{found.lower, found.upper, meaning};
    };
    for (size_t d = 0; d < kernel_.parallel; ++d)
      kernel_.dimensions.push_back(bounds(touched_, d, fmt::format("subscript {}", d + 1)));
    overlap_.steps = bounds(steps_.range(), 0, "");
    kernel_.body = {
        .kind = Code::Kind::loop,
        .children = {{.children = map_to_vector(
                          places_, [&](const isl::map& place) { return leaf_of(place); })}},
        .variable = step_name,
        .first = overlap_.steps.lower,
        .condition = le(Expr::name(step_name), overlap_.steps.upper)};
    kernel_.overlap = overlap_;
    return kernel_;
  }

 private:
  bool is_written(size_t array) const {
    return std::ranges::count(overlap_.pairs, array, &Overlap::Pair::array) > 0;
  }

  /// All that the loop writes must be plain arrays with one number of dimensions.
  bool find_arrays() {
    for (const Reference& reference : model_.references) {
      if (!reference.writes || is_written(reference.array) ||
          std::ranges::count(kernel_.statements, reference.statement) == 0)
        continue;
      const Array& array = model_.nest.arrays[reference.array];
      if (overlap_.pairs.empty()) kernel_.parallel = array.extents.size();
      if (array.extents.size() != kernel_.parallel || !array.scope.empty() ||
          model_.nest.variable(array.variable).type.record != none)
        return false;
      overlap_.pairs.push_back({reference.array});
    }
    return kernel_.parallel > 0 && kernel_.parallel <= most_axes;
  }

  bool add_sweep(size_t statement) {
    const isl::map step = map_of(steps_, statement_name(statement)).value();
    std::vector<isl::map> accesses;
    isl::map position;
    for (const Reference& reference : model_.references) {
      if (reference.statement != statement || !is_written(reference.array)) continue;
      accesses.push_back(unnamed(reference.relation).intersect_domain(step.domain()));
      if (reference.writes)
        position = position.is_null() ? accesses.back() : position.unite(accesses.back());
    }
    // An instance without a position writes nothing.
    if (position.is_null() || !join_outputs(step, position).is_bijective()) return false;
    places_.push_back(join_outputs(step, position).coalesce());
    Reach own{std::vector<int64_t>(kernel_.parallel), std::vector<int64_t>(kernel_.parallel)};
    for (const isl::map& access : accesses) {
      touched_ = touched_.unite(access.range());
      if (!extend(own, position.reverse().apply_range(access).deltas())) return false;
    }
    for (size_t d = 0; d < kernel_.parallel && !overlap_.reaches.empty(); ++d) {
      own.below[d] += overlap_.reaches.back().below[d];
      own.above[d] += overlap_.reaches.back().above[d];
    }
    overlap_.reaches.push_back(own);
    return true;
  }

  /// Returns false if the offsets have no small bound.
  static bool extend(Reach& reach, const isl::set& offsets) {
    const isl::set all = offsets.project_out_all_params();
    for (size_t d = 0; d < reach.below.size() && !all.is_empty(); ++d) {
      const isl::val below = all.dim_min_val(static_cast<int>(d)).neg().max(reach.below[d]);
      const isl::val above = all.dim_max_val(static_cast<int>(d)).max(reach.above[d]);
      if (!below.le(most_reach) || !above.le(most_reach)) return false;
      reach.below[d] = below.num_si();
      reach.above[d] = above.num_si();
    }
    return true;
  }

  /// Whether the steps can run in order, each as one parallel sweep after the other.
  bool keeps_dependences() const {
    isl::union_map times = isl::union_map::empty(steps_.ctx());
    for (int64_t turn = 0; const isl::map& place : places_) {
      times = times.unite(
          join_outputs(leading_outputs(place, 1), to_map(constant_on(place.domain(), turn++))));
    }
    return model_.dependences.intersect_domain(times.domain())
        .intersect_range(times.domain())
        .is_subset(isl::manage(isl_union_map_lex_lt_union_map(times.copy(), times.copy())));
  }

  Code leaf_of(const isl::map& place) const {
    Names names = {step_name};
    append(names, numbered(point_name, kernel_.parallel));
    const isl::set instance = bind_leading_inputs(place.reverse(), names).range();
    const isl::set runs = instance.params().coalesce();
    Code leaf{.kind = Code::Kind::leaf,
              .condition = to_expr(runs, model_.context),
              .target = number_in(place.domain_tuple_id().name())};
    const isl::pw_multi_aff function = instance.lexmin_pw_multi_aff();
    for (const isl::pw_aff& value : model_.iterator_values[leaf.target])
      leaf.values.push_back(to_expr(value.pullback(function), model_.context.intersect(runs)));
    return leaf;
  }

  const Model& model_;
  isl::union_map steps_;
  /// For each sweep, from its instances to their step and position.
  std::vector<isl::map> places_;
  isl::union_set touched_ = isl::union_set::empty(steps_.ctx());
  KernelPlan kernel_;
  Overlap overlap_;
};

}  // namespace

void overlap_loops(const Model& model, std::vector<Placement>& placements) {
  for (auto first = placements.begin(); first != placements.end(); ++first) {
    if (first->host.empty()) continue;
    const auto end = std::find_if_not(first, placements.end(), [&](const Placement& placement) {
      return placement.shares_outermost_loop(*first);
    });
    const isl::union_map steps = outermost_iteration({first, end});
    const isl::union_set instances = steps.domain().coalesce();
    const std::optional<KernelPlan> kernel = LoopOfSweeps(model, steps).plan();
    if (kernel) {
      *first = {
          {},    {}, 0, isl::union_map::from_domain(instances), instances, first->start_of_loop(),
          kernel};
      placements.erase(first + 1, end);
    } else {
      first = end - 1;
    }
  }
}

void add_twins(Nest& nest) {
  std::map<size_t, size_t> twins;
  for (KernelPlan& kernel : nest.kernels) {
    for (size_t i = 0; kernel.overlap && i < kernel.overlap->pairs.size(); ++i) {
      Overlap::Pair& pair = kernel.overlap->pairs[i];
      const auto [entry, added] = twins.try_emplace(pair.array, nest.arrays.size());
      pair.twin = entry->second;
      if (!added) continue;
      const Array& array = nest.arrays[pair.array];
      const Variable& variable = nest.variable(array.variable);
      nest.region->variables.push_back({variable.name + "_twin", variable.type, variable.extents});
      nest.arrays.push_back({.variable = std::ssize(nest.region->variables) - 1,
                             .extents = array.extents,
                             .origins = array.origins,
                             .temporary = true,
                             .written = true});
    }
  }
}

}  // namespace warptune::codegen::polyhedral
