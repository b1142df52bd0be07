#include "codegen/polyhedral/isl.hpp"

#include <isl/options.h>

namespace warptune::codegen::polyhedral {

IslContext::IslContext() : context_(isl_ctx_alloc(), isl_ctx_free) {
  isl_ctx* context = context_.get();
  isl_options_set_on_error(context, ISL_ON_ERROR_CONTINUE);
  // Each band starts with a parallel loop if it can, by skewing where need be.
  isl_options_set_schedule_outer_coincidence(context, 1);
  isl_options_set_schedule_maximize_band_depth(context, 1);
  isl_options_set_schedule_maximize_coincidence(context, 1);
  isl_options_set_schedule_whole_component(context, 0);
  isl_options_set_ast_build_detect_min_max(context, 1);
}

void allow_operations(isl::ctx context, unsigned long operations) {
  isl_ctx_reset_error(context.get());
  isl_ctx_reset_operations(context.get());
  isl_ctx_set_max_operations(context.get(), operations);
}

bool is_exhausted(isl::ctx context) {
  // Each allocation is an operation.
  isl_val* probe = isl_val_zero(context.get());
  isl_val_free(probe);
  return probe == nullptr;
}

isl::set universe(isl::ctx context, size_t dimensions) {
  return isl::set::universe(isl::space::unit(context).add_unnamed_tuple(dimensions));
}

isl::set all_parameters(isl::ctx context) { return isl::set::universe(isl::space::unit(context)); }

isl::pw_aff constant_on(const isl::set& domain, int64_t value) {
  return isl::aff::zero_on_domain(domain.space()).add_constant(isl::val(domain.ctx(), value));
}

isl::pw_aff dimension_on(const isl::set& domain, size_t position) {
  return isl::manage(isl_pw_aff_var_on_domain(isl_local_space_from_space(domain.space().release()),
                                              isl_dim_set, position));
}

isl::pw_aff parameter_on(const isl::set& domain, const std::string& name) {
  return isl::manage(
      isl_pw_aff_param_on_domain_id(isl::set::universe(domain.space()).release(),
                                    isl_id_alloc(domain.ctx().get(), name.c_str(), nullptr)));
}

size_t rank(const isl::set& set) { return set.tuple_dim(); }

isl::set project_out(const isl::set& set, size_t first, size_t count) {
  return isl::manage(isl_set_project_out(set.copy(), isl_dim_set, first, count));
}

isl::set leading(const isl::set& set, size_t count) {
  return project_out(set, count, rank(set) - count);
}

isl::set only_dimension(const isl::set& set, size_t position) {
  return isl::manage(
      isl_set_reset_tuple_id(project_out(leading(set, position + 1), 0, position).release()));
}

isl::map leading_inputs(const isl::map& map, size_t count) {
  return isl::manage(
      isl_map_project_out(map.copy(), isl_dim_in, count, map.domain_tuple_dim() - count));
}

isl::map leading_outputs(const isl::map& map, size_t count) {
  return leading_inputs(map.reverse(), count).reverse();
}

isl::map bind_leading_inputs(const isl::map& map, const Names& names) {
  isl::map result = map;
  for (size_t i = 0; i < names.size(); ++i) {
    const isl::set points = isl::set::universe(result.space().domain());
    result =
        result.intersect_domain(dimension_on(points, i).eq_set(parameter_on(points, names[i])));
  }
  return isl::manage(isl_map_project_out(result.release(), isl_dim_in, 0, names.size()));
}

isl::set bind_leading(const isl::set& set, const Names& names) {
  return bind_leading_inputs(map_from(set), names).domain();
}

isl::map join_outputs(const isl::map& a, const isl::map& b) {
  return isl::manage(isl_map_flat_range_product(a.copy(), b.copy()));
}

isl::map padded(const isl::map& map, size_t outputs) {
  isl::map result = map;
  const isl::map zero = to_map(constant_on(isl::set::universe(map.space().domain()), 0));
  while (result.range_tuple_dim() < outputs) result = join_outputs(result, zero);
  return result;
}

isl::union_map uniform_length(const isl::union_map& times) {
  size_t length = 0;
  times.foreach_map(
      [&](const isl::map& map) { length = std::max<size_t>(length, map.range_tuple_dim()); });
  isl::union_map result = isl::union_map::empty(times.ctx());
  times.foreach_map([&](const isl::map& map) { result = result.unite(padded(map, length)); });
  return result;
}

isl::map to_map(const isl::pw_aff& function) {
  return isl::manage(isl_map_from_pw_aff(function.copy()));
}

isl::map map_from(const isl::set& domain) {
  return isl::manage(isl_map_from_domain(domain.copy()));
}

isl::set without_strides(const isl::set& set) {
  return isl::manage(isl_set_remove_divs(set.copy())).coalesce();
}

isl::set loose_hull(const isl::set& set) {
  return isl::manage(isl_set_simple_hull(without_strides(set).release()));
}

bool is_bounded(const isl::set& set) { return isl_set_is_bounded(set.get()) == isl_bool_true; }

std::optional<isl::map> map_of(const isl::union_map& maps, const std::string& name) {
  std::optional<isl::map> found;
  maps.foreach_map([&](const isl::map& map) {
    if (map.has_domain_tuple_id() && map.domain_tuple_id().name() == name) found = map;
  });
  return found;
}

}  // namespace warptune::codegen::polyhedral
