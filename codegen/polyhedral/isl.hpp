#pragma once

// What isl/cpp.h lacks, and the way from isl's objects to our expressions.

#include <isl/aff.h>
#include <isl/constraint.h>
#include <isl/cpp.h>
#include <isl/map.h>
#include <isl/set.h>
#include <isl/union_map.h>
#include <isl/union_set.h>

#include <functional>
#include <memory>

#include "codegen/polyhedral/names.hpp"
#include "codegen/polyhedral/nest.hpp"

namespace warptune::codegen::polyhedral {

/// Must outlive all of its objects. Errors, and work past the allowance, throw isl::exception.
class IslContext {
 public:
  IslContext();
  isl::ctx get() const { return context_.get(); }

 private:
  std::shared_ptr<isl_ctx> context_;
};

/// Allows this many more of isl's basic operations, of which it does some ten million a second.
void allow_operations(isl::ctx context, unsigned long operations);

bool is_exhausted(isl::ctx context);

isl::set universe(isl::ctx context, size_t dimensions);
isl::set all_parameters(isl::ctx context);
/// Functions on the space of `domain`.
isl::pw_aff constant_on(const isl::set& domain, int64_t value);
isl::pw_aff dimension_on(const isl::set& domain, size_t position);
isl::pw_aff parameter_on(const isl::set& domain, const std::string& name);

size_t rank(const isl::set& set);
isl::set project_out(const isl::set& set, size_t first, size_t count);
/// Keeps the first `count` dimensions.
isl::set leading(const isl::set& set, size_t count);
isl::set only_dimension(const isl::set& set, size_t position);
isl::map leading_inputs(const isl::map& map, size_t count);
isl::map leading_outputs(const isl::map& map, size_t count);
/// Turns the first dimensions into parameters with these names.
isl::set bind_leading(const isl::set& set, const Names& names);
isl::map bind_leading_inputs(const isl::map& map, const Names& names);
isl::map join_outputs(const isl::map& a, const isl::map& b);
/// Appends outputs of zero.
isl::map padded(const isl::map& map, size_t outputs);
/// Pads all maps to the longest.
isl::union_map uniform_length(const isl::union_map& times);
isl::map to_map(const isl::pw_aff& function);
/// To no dimensions.
isl::map map_from(const isl::set& domain);
/// A convex superset without existential variables.
isl::set loose_hull(const isl::set& set);
/// A superset without existential variables.
isl::set without_strides(const isl::set& set);
bool is_bounded(const isl::set& set);
/// The map of `maps` whose domain has the name `name`.
std::optional<isl::map> map_of(const isl::union_map& maps, const std::string& name);

/// These are over parameters, and are right wherever `context` holds.
Expr to_expr(const isl::set& condition, const isl::set& context);
/// Unspecified outside the domain of `value`.
Expr to_expr(const isl::pw_aff& value, const isl::set& context);
/// The same over the iterators of the loops that `place` is in.
Expr to_expr(const isl::set& condition, const isl::ast_build& place);
Expr to_expr(const isl::pw_aff& value, const isl::ast_build& place);
Expr to_expr(const isl::ast_expr& expr);

struct Bounds {
  Expr lower;
  Expr upper;
  /// What every value between them satisfies.
  isl::set known;
};

/// Bounds that hold all of a one-dimensional set, and are simple rather than tight.
Bounds bounds_of(const isl::set& values, const isl::set& context);

/// Makes the leaf for one statement. `instance` maps the enclosing loops' iterators to it.
using LeafMaker =
    std::function<Code(const isl::pw_multi_aff& instance, const isl::ast_build& build)>;

/// Loops that visit the domain of `schedule` in its order, with iterators from `name`.
Code generate_loops(const isl::union_map& schedule, const isl::set& context,
                    std::string (*name)(size_t), const LeafMaker& make_leaf);

}  // namespace warptune::codegen::polyhedral
