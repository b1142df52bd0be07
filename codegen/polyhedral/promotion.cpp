// Finds the groups of references that can be kept in registers or in shared memory.
//
// No dependence joins two points of the parallel dimensions. So two references conflict only if
// one point makes both, and a thread never reads from global memory what another has written.

#include <fmt/core.h>
#include <isl/fixed_box.h>

#include <algorithm>
#include <cmath>

#include "codegen/polyhedral/model.hpp"
#include "codegen/polyhedral/names.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

constexpr size_t most_shared_groups = 8;
constexpr double most_shared_elements = 12288;
/// The tile size at which two boxes are compared with the box around both.
constexpr int64_t typical_tile = 16;

/// Some references to one array, as maps from the points of the tiled dimensions.
struct Candidate {
  std::vector<const Reference*> references;
  isl::map touched;
  isl::map written;
  /// The same from the parallel dimensions alone.
  isl::map by_point;

  bool writes() const { return std::ranges::any_of(references, &Reference::writes); }
};

Candidate merged(Candidate a, const Candidate& b) {
  append(a.references, b.references);
  return {a.references, a.touched.unite(b.touched).coalesce(),
          a.written.unite(b.written).coalesce(), a.by_point.unite(b.by_point).coalesce()};
}

/// Merges pairs for which `belong` holds, until there are none.
template <typename Belong>
void merge_all(std::vector<Candidate>& candidates, Belong belong) {
  for (size_t i = 0; i < candidates.size(); ++i) {
    for (size_t j = candidates.size(); j-- > i + 1;) {
      if (!belong(candidates[i], candidates[j])) continue;
      candidates[i] = merged(candidates[i], candidates[j]);
      candidates.erase(candidates.begin() + static_cast<ptrdiff_t>(j));
      j = candidates.size();
    }
  }
}

double volume(const std::vector<SharedGroup::Side>& sides, int64_t tile) {
  double elements = 1;
  for (const SharedGroup::Side& side : sides) {
    auto length = static_cast<double>(side.base);
    for (const int64_t slope : side.slopes) length += static_cast<double>(slope * (tile - 1));
    elements *= length;
  }
  return elements;
}

struct Box {
  std::vector<SharedGroup::Side> sides;
  std::vector<isl::pw_aff> corners;
};

/// The box of a tile follows from the box of one point, if that moves affinely with the point.
std::optional<Box> box_of(const isl::map& touched) {
  const isl::fixed_box hull = touched.range_simple_fixed_box_hull();
  if (!hull.is_valid()) return std::nullopt;
  const isl::set nowhere = all_parameters(touched.ctx());
  const unsigned dimensions = touched.domain_tuple_dim();
  Box box;
  for (int i = 0; i < static_cast<int>(touched.range_tuple_dim()); ++i) {
    const isl::aff offset = hull.offset().at(i);
    if (isl_aff_dim(offset.get(), isl_dim_div) > 0 ||
        !isl::manage(isl_aff_get_denominator_val(offset.get())).is_one()) {
      return std::nullopt;
    }
    SharedGroup::Side side{0, hull.size().at(i).num_si()};
    isl::pw_aff corner = isl::manage(isl_aff_project_domain_on_params(
        isl_aff_drop_dims(offset.copy(), isl_dim_in, 0, dimensions)));
    for (unsigned d = 0; d < dimensions; ++d) {
      const int64_t slope =
          isl::manage(isl_aff_get_coefficient_val(offset.get(), isl_dim_in, static_cast<int>(d)))
              .num_si();
      side.slopes.push_back(std::abs(slope));
      if (slope != 0)
        corner = corner.add(
            parameter_on(nowhere, slope > 0 ? first_name(d) : last_name(d)).scale(slope));
    }
    box.sides.push_back(side);
    box.corners.push_back(corner);
  }
  return box;
}

class Promoter {
 public:
  Promoter(Model& model, const Tiling& tiling, KernelPlan& kernel)
      : model_(model), tiling_(tiling), kernel_(kernel) {}

  void promote(size_t index) {
    index_ = index;
    groups_ = 0;
    std::vector<Candidate> candidates = references_in_kernel();
    written_here_ = std::ranges::any_of(candidates, &Candidate::writes);
    merge_all(candidates, [](const Candidate& a, const Candidate& b) {
      return (a.writes() || b.writes()) && !a.by_point.is_disjoint(b.by_point);
    });
    merge_all(candidates,
              [&](const Candidate& a, const Candidate& b) { return gain_from_merging(a, b); });
    for (const Candidate& candidate : candidates) {
      if (!may_write_back(candidate)) continue;
      if (!keep_private(candidate)) keep_shared(candidate);
    }
  }

 private:
  Array& array() const { return model_.nest.arrays[index_]; }

  std::vector<Candidate> references_in_kernel() const {
    std::vector<Candidate> candidates;
    for (const Reference& reference : model_.references) {
      const auto instances = tiling_.instances.find(reference.statement);
      if (reference.array != index_ || instances == tiling_.instances.end()) continue;
      const isl::map touched = leading_inputs(instances->second.apply_range(reference.relation),
                                              kernel_.dimensions.size())
                                   .coalesce();
      candidates.push_back({{&reference},
                            touched,
                            reference.writes ? touched : isl::map::empty(touched.space()),
                            leading_inputs(touched, kernel_.parallel).coalesce()});
    }
    return candidates;
  }

  bool gain_from_merging(const Candidate& a, const Candidate& b) const {
    if (a.writes() || b.writes()) return false;
    if (a.touched.is_equal(b.touched)) return true;
    const std::optional<Box> first = kernel_.parallel > 0 ? box_of(a.touched) : std::nullopt;
    const std::optional<Box> second = first ? box_of(b.touched) : std::nullopt;
    const std::optional<Box> both = second ? box_of(a.touched.unite(b.touched)) : std::nullopt;
    return first && second && both &&
           volume(both->sides, typical_tile) <
               volume(first->sides, typical_tile) + volume(second->sides, typical_tile);
  }

  /// A copy goes back wherever it may have been written. Under `independent`, that can be an
  /// element that another point does write.
  bool may_write_back(const Candidate& candidate) const {
    return array().temporary ||
           std::ranges::none_of(
               model_.loops,
               [](const SourceLoop& loop) { return loop.code->text == "independent"; }) ||
           std::ranges::none_of(candidate.references,
                                [](const Reference* r) { return r->writes && !r->certain; });
  }

  Group group_of(const Candidate& candidate) {
    const std::string& name = model_.nest.name(array());
    return {index_, ++groups_ == 1 ? name : fmt::format("{}_{}", groups_, name),
            map_to_vector(candidate.references,
                          [](const Reference* r) -> const Node* { return r->access; })};
  }

  /// Whether each point starts by overwriting its element.
  bool starts_with_write(const Candidate& candidate) const {
    const auto first = [&](const std::function<bool(const Reference*)>& wanted) {
      isl::union_map times = isl::union_map::empty(candidate.touched.ctx());
      for (const Reference* reference : candidate.references) {
        if (!wanted(reference)) continue;
        const isl::set instances = tiling_.instances.at(reference->statement)
                                       .intersect_range(reference->relation.domain())
                                       .domain();
        times = times.unite(leading_outputs(instances.identity(), kernel_.parallel));
      }
      return times;
    };
    // Times of different lengths compare by their common part, which is where they differ.
    const isl::union_map overwrites =
        first([](const Reference* r) { return r->writes && r->certain && !r->reads; });
    bool covered = !overwrites.is_empty();
    first([](const Reference* r) {
      return r->reads || !r->certain;
    }).foreach_map([&](const isl::map& uses) {
      isl::set after = isl::set::empty(uses.space().domain());
      overwrites.foreach_map([&](const isl::map& writes) {
        const isl::map same_point = writes.apply_range(uses.reverse());
        const unsigned common = std::min(writes.domain_tuple_dim(), uses.domain_tuple_dim());
        after = after.unite(
            same_point
                .intersect(isl::manage(isl_map_lex_lt_first(same_point.space().release(), common)))
                .range());
      });
      covered = covered && uses.domain().is_subset(after);
    });
    return covered;
  }

  /// Whether a temporary's values are made and used up within one point of one launch.
  bool stays_in_point(const Candidate& candidate) const {
    const auto is_ours = [&](const Reference& reference) { return reference.array == index_; };
    if (!array().temporary ||
        std::ranges::count_if(model_.references, is_ours) != std::ssize(candidate.references)) {
      return false;
    }
    const isl::union_map where = tiling_.places.reverse().apply_range(model_.accesses(is_ours));
    return where.is_injective();
  }

  bool keep_private(const Candidate& candidate) {
    if (!candidate.by_point.is_single_valued()) return false;
    const bool contracted = stays_in_point(candidate);
    const bool reused =
        candidate.references.size() > 1 ||
        std::ranges::any_of(candidate.references, [&](const Reference* r) {
          return !leading_inputs(tiling_.instances.at(r->statement), kernel_.parallel)
                      .is_single_valued();
        });
    // What several points read is better fetched once for all of them.
    if (!contracted && (!reused || (!candidate.writes() && !candidate.by_point.is_injective())))
      return false;
    PrivateGroup group{group_of(candidate)};
    if (contracted) {
      array().in_memory = false;
    } else {
      const Names point = numbered(point_name, kernel_.parallel);
      const isl::set context =
          tiling_.contexts.at(kernel_.parallel)
              .intersect(bind_leading(within_tile(universe(candidate.touched.ctx(), point.size()),
                                                  point.size()),
                                      point)
                             .params());
      const isl::set element = bind_leading_inputs(candidate.by_point, point).range();
      const isl::set stored =
          bind_leading(leading(candidate.written.domain(), kernel_.parallel), point).params();
      if (!starts_with_write(candidate)) group.copy_in = to_expr(element.params(), context);
      group.copy_out = to_expr(stored, context);
      const isl::pw_multi_aff subscripts = element.lexmin_pw_multi_aff();
      for (int d = 0; d < static_cast<int>(rank(element)); ++d) {
        group.subscripts.push_back(to_expr(subscripts.at(d), context.intersect(element.params())));
      }
    }
    kernel_.private_groups.push_back(group);
    return true;
  }

  /// The real scalar that this reference is multiplied by, if it is the same throughout the region.
  int64_t factor_of(const Reference* reference) const {
    const Nest& nest = model_.nest;
    int64_t factor = none;
    walk(*nest.statements[reference->statement].code, [&](const Node& node) {
      if (node.kind != Kind::binary || node.text != "*" || !is_real(node.type.scalar)) return;
      for (size_t side = 0; side < 2; ++side) {
        const Node& other = node.children[1 - side];
        if (&node.children[side] == reference->access && is_scalar_access(other) &&
            nest.variable(other.value).storage != Storage::local &&
            std::ranges::count(nest.arrays, other.value, &Array::variable) == 0)
          factor = other.value;
      }
    });
    return factor;
  }

  int64_t common_factor(const Candidate& candidate) const {
    const auto factors =
        map_to_vector(candidate.references, [&](const Reference* r) { return factor_of(r); });
    return std::ranges::count(factors, factors[0]) == std::ssize(factors) ? factors[0] : none;
  }

  void keep_shared(const Candidate& candidate) {
    if (kernel_.parallel == 0 || kernel_.shared_groups.size() == most_shared_groups ||
        array().extents.empty())
      return;
    const std::optional<Box> box = box_of(candidate.touched);
    if (!box || volume(box->sides, 2) > most_shared_elements || volume(box->sides, 2) == 1) return;
    const size_t x = kernel_.parallel - 1;
    const bool strided = std::any_of(box->sides.begin(), box->sides.end() - 1,
                                     [&](const auto& side) { return side.slopes[x] != 0; });
    // Where a tile has only one element of each row, staging cannot coalesce the accesses either.
    const bool has_rows = volume({box->sides.back()}, 2) > 1;
    if (!(strided && has_rows) && candidate.touched.is_injective()) return;

    SharedGroup group{group_of(candidate), box->sides, kernel_.parallel, strided};
    for (const SharedGroup::Side& side : box->sides) {
      for (size_t d = group.depth; d < side.slopes.size(); ++d)
        group.depth = side.slopes[d] != 0 ? d + 1 : group.depth;
    }
    isl::set context = tiling_.contexts.at(group.depth);
    const Names subscripts = numbered(subscript_name, box->sides.size());
    for (size_t d = 0; d < subscripts.size(); ++d) {
      group.sides[d].corner = to_expr(box->corners[d], all_parameters(context.ctx()));
      context = context.intersect(parameter_on(context, subscripts[d]).ge_set(box->corners[d]));
    }
    const auto in_tile = [&](const isl::map& accesses) {
      return bind_leading(within_tile(accesses.domain(), group.depth).apply(accesses), subscripts)
          .params();
    };
    // Other blocks may be writing the rest of the box.
    group.copy_in = written_here_ ? to_expr(in_tile(candidate.touched), context) : 1;
    group.within_array = !written_here_;
    group.factor = common_factor(candidate);
    if (candidate.writes()) group.copy_out = to_expr(in_tile(candidate.written), context);
    if (std::ranges::all_of(candidate.references,
                            [](const Reference* r) { return !r->reads && r->certain; }))
      group.copy_in = 0;
    kernel_.shared_groups.push_back(group);
  }

  Model& model_;
  const Tiling& tiling_;
  KernelPlan& kernel_;
  size_t index_ = 0;
  int groups_ = 0;
  bool written_here_ = false;
};

}  // namespace

void find_groups(Model& model, const Tiling& tiling, KernelPlan& kernel) {
  Promoter promoter(model, tiling, kernel);
  for (size_t array = 0; array < model.nest.arrays.size(); ++array) {
    if (model.nest.variable(model.nest.arrays[array].variable).type.record == none)
      promoter.promote(array);
  }
}

}  // namespace warptune::codegen::polyhedral
