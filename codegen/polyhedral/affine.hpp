#pragma once

#include "codegen/polyhedral/isl.hpp"

namespace warptune::codegen::polyhedral {

/// An integer expression as a function of the loop counters and the sizes.
struct Function {
  isl::pw_aff value;
  /// Where C would wrap or truncate, and so give another value.
  isl::set wraps;
};

/// Where a condition may hold, and where it may fail. If `exact`, these do not overlap.
struct Truth {
  isl::set holds;
  isl::set fails;
  bool exact;
  isl::set wraps;
};

/// Reads expressions of one region as affine functions, on a space with a dimension for each level
/// of loops. It collects the sizes that they use, and what must be assumed of these.
class Affine {
 public:
  Affine(isl::ctx context, size_t depth, Nest& nest);

  const isl::set& all_points() const { return all_; }
  void bind(int64_t iterator, const isl::pw_aff& value) {
    iterators_.insert_or_assign(iterator, value);
  }
  void unbind(int64_t iterator) { iterators_.erase(iterator); }
  /// Whether `node` reads nothing but integer scalars that the region leaves alone.
  bool is_invariant(const Node& node) const;
  /// Makes such scalars in `node` sizes, although it may not be affine.
  void note_sizes(const Node& node);

  std::optional<Function> function(const Node& node);
  Truth truth(const Node& node);
  /// The same within `domain`, where wrapping is ruled out or else the result is given up.
  std::optional<isl::pw_aff> value_in(const Node& node, const isl::set& domain);
  Truth truth_in(const Node& node, const isl::set& domain);
  /// Where `value` is outside the range of `type`.
  isl::set outside(const isl::pw_aff& value, Scalar type) const;

  /// Whether `points` is empty for some sizes of ordinary magnitude.
  bool can_exclude(const isl::set& points) const;
  /// Assumes sizes at which `points` is empty.
  void exclude(const isl::set& points, const std::string& reason);
  /// The sizes that all exclusions leave.
  const isl::set& valid() const { return valid_; }
  /// Each exclusion: the sizes that it leaves, and its reason.
  const std::vector<std::pair<isl::set, std::string>>& exclusions() const { return exclusions_; }

 private:
  std::optional<Function> modular(const Node& node);
  std::optional<Function> operation(const Node& node);
  std::optional<Function> binary(const Node& node);
  std::optional<Function> converted(const Node& node);
  std::optional<Function> derived(const Node& node);
  std::optional<Expr> invariant_expr(const Node& node);
  Truth comparison(const Node& node);
  Truth unknown() const { return {all_, all_, false, nowhere_}; }
  bool rule_out_wrapping(const isl::set& points);

  Nest& nest_;
  isl::set all_;
  isl::set nowhere_;
  VariableSet written_;
  std::map<int64_t, isl::pw_aff> iterators_;
  isl::set valid_;
  std::vector<std::pair<isl::set, std::string>> exclusions_;
};

}  // namespace warptune::codegen::polyhedral
