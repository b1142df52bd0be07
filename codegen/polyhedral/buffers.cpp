// The extents of the device's buffers, and what must be transferred.

#include <algorithm>

#include "codegen/polyhedral/model.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

constexpr int64_t most_expanded_gib = 8;
/// The extreme of a union has a case for each combination of its pieces. Past this many, the host
/// compares the pieces' own extremes.
constexpr unsigned most_joint_pieces = 8;
constexpr int64_t beyond_subscripts = int64_t{1} << 48;

/// Only `expand_arrays` makes a local array without extents.
bool is_expansion(const Variable& variable) {
  return variable.storage == Storage::local && !variable.extents.empty() &&
         variable.extents[0].kind == Kind::empty;
}

class BufferSizer {
 public:
  BufferSizer(Model& model, size_t index, const isl::set& context)
      : model_(model), index_(index), array_(model.nest.arrays[index]), context_(context) {}

  void run(const isl::union_map& launches) {
    const isl::union_map all = accesses([](const Reference&) { return true; });
    array_.in_memory = array_.in_memory && !all.is_empty();
    if (!array_.in_memory) return;
    const isl::union_map writes = accesses(&Reference::writes);
    array_.written = !writes.is_empty();
    if (array_.temporary) return size_temporary(all, launches);

    if (const auto length = model_.lengths.find(index_); length != model_.lengths.end()) {
      const bool flat = model_.ragged.contains(index_);
      array_.extents[0] = flat ? ceil_div(length->second, max(row_length(), 1)) : length->second;
      array_.accessed = {0, flat ? length->second : array_.elements()};
      if (array_.written) array_.modified = array_.accessed;
      array_.needs_upload = 1;
      return;
    }
    const isl::set touched = elements(all);
    if (!array_.extents.empty())
      array_.extents[0] = where_any(touched, extreme(touched, 0, true) + 1);
    array_.accessed = range_of(touched);
    if (array_.written) array_.modified = range_of(elements(writes));
    array_.needs_upload = to_host(all_parameters(context_.ctx()).subtract(self_contained(all)));
  }

 private:
  isl::union_map accesses(const std::function<bool(const Reference&)>& wanted) const {
    return model_.accesses(
        [&](const Reference& reference) { return reference.array == index_ && wanted(reference); });
  }

  isl::set elements(const isl::union_map& accesses) const {
    return leading(accesses.range().as_set(), array_.extents.size()).coalesce();
  }

  Expr to_host(const isl::set& condition) const {
    return model_.on_host(to_expr(condition, context_));
  }

  Expr where_any(const isl::set& set, const Expr& value) const {
    return select(to_host(set.params()), value, 0);
  }

  Expr extreme(const isl::set& set, size_t d, bool greatest) const {
    const isl::set values = only_dimension(set, d).coalesce();
    const auto exactly = [&](const isl::set& some) {
      const isl::pw_aff value =
          isl::manage((greatest ? isl_set_dim_max : isl_set_dim_min)(some.copy(), 0));
      return model_.on_host(to_expr(value, context_.intersect(some.params())));
    };
    if (values.n_basic_set() <= most_joint_pieces) return exactly(values);
    const Expr beaten = greatest ? 0 : beyond_subscripts;
    Expr result = beaten;
    values.foreach_basic_set([&](const isl::set& piece) {
      const Expr value = select(to_host(piece.params()), exactly(piece), beaten);
      result = greatest ? max(result, value) : min(result, value);
    });
    return result;
  }

  Expr row_length() const {
    Expr length = 1;
    for (size_t d = 1; d < array_.extents.size(); ++d) length = length * array_.extents[d];
    return length;
  }

  /// Whole rows, but for a flat array, where memory may end with the last element used.
  Range range_of(const isl::set& set) const {
    if (array_.extents.empty()) return {0, where_any(set, 1)};
    Expr end = (extreme(set, 0, true) + 1) * row_length();
    if (model_.ragged.contains(index_)) {
      const isl::pw_multi_aff last = set.lexmax_pw_multi_aff();
      end = 0;
      for (size_t d = 0; d < array_.extents.size(); ++d) {
        end = end * array_.extents[d] + model_.on_host(to_expr(last.at(static_cast<int>(d)),
                                                               context_.intersect(set.params())));
      }
      end = end + 1;
    }
    return {where_any(set, extreme(set, 0, false) * row_length()), where_any(set, end)};
  }

  /// The sizes at which the region overwrites all the rows that it touches before it reads them.
  isl::set self_contained(const isl::union_map& all) const {
    const isl::set never = isl::set::empty(context_.space());
    const isl::union_map certain =
        accesses([](const Reference& r) { return r.writes && r.certain; });
    if (certain.is_empty() || model_.nest.variable(array_.variable).type.record != none)
      return never;
    const isl::set overwritten = elements(certain);
    isl::set rows = elements(all);
    if (rank(rows) > 0) {
      const isl::set used =
          isl::manage(isl_set_eliminate(rows.copy(), isl_dim_set, 1, rank(rows) - 1));
      const isl::map upwards =
          isl::manage(isl_map_lex_le_first(rows.space().map_from_set().release(), 1));
      rows = used.apply(upwards).intersect(used.apply(upwards.reverse()));
    }
    for (size_t d = 1; d < rank(rows); ++d) {
      const isl::pw_aff index = dimension_on(rows, d);
      rows = rows.intersect(index.ge_set(constant_on(rows, 0)))
                 .intersect(index.lt_set(
                     model_.inner_extents.at(index_)[d - 1].insert_domain(rows.space())));
    }
    const isl::union_set read_first = model_.live_in.intersect(all).range();
    return rows.subtract(overwritten)
        .params()
        .unite(read_first.is_empty() ? never : read_first.as_set().params())
        .complement();
  }

  /// Whether the copies of a temporary that differ in its first `count` subscripts are used in
  /// separate stretches of launches, so that they can share their memory.
  static bool take_turns(const isl::map& times, size_t count) {
    const isl::map of_copy = leading_inputs(times, count);
    const isl::map not_after = isl::manage(isl_map_lex_le_map(of_copy.copy(), of_copy.copy()));
    return not_after.intersect(not_after.reverse()).is_subset(of_copy.domain().identity());
  }

  void size_temporary(const isl::union_map& all, const isl::union_map& launches) {
    const isl::map times = all.reverse().apply_range(launches).as_map().coalesce();
    array_.folded = array_.scope.size();
    while (array_.folded > 0 && !take_turns(times, array_.folded)) --array_.folded;
    const isl::set touched = elements(all);
    for (size_t d = 0; d < array_.extents.size(); ++d) {
      if (d < array_.folded) {
        array_.extents[d] = 1;
        continue;
      }
      const Bounds bounds = bounds_of(only_dimension(touched, d), model_.context);
      array_.origins[d] = model_.on_host(bounds.lower);
      array_.extents[d] = max(model_.on_host(bounds.upper - bounds.lower + 1), 0);
    }
  }

  Model& model_;
  size_t index_;
  Array& array_;
  const isl::set& context_;
};

}  // namespace

void size_buffers(Model& model, const isl::union_map& launches) {
  const isl::set has_work = isl::manage(isl_union_set_params(model.instances.copy())).coalesce();
  model.nest.has_work = model.on_host(to_expr(has_work, model.context));
  const isl::set context = model.context.intersect(loose_hull(has_work));
  for (size_t index = 0; index < model.nest.arrays.size(); ++index) {
    BufferSizer(model, index, context).run(launches);
    const Array& array = model.nest.arrays[index];
    const Variable& variable = model.nest.variable(array.variable);
    if (array.in_memory && is_expansion(variable)) {
      model.nest.assumptions.push_back(
          {le(array.elements(), (most_expanded_gib << 30) / model.scop.bytes_of(variable.type)),
           fmt::format("the copies in '{}' need at most {} GiB", variable.name,
                       most_expanded_gib)});
    }
    if (!model.indexed_in_32_bits.contains(array.variable)) continue;
    model.nest.assumptions.push_back(
        {le(array.accessed.end, int64_t{1} << 32),
         "the unsigned subscripts of '" + model.nest.name(array) + "' do not wrap around"});
  }
}

}  // namespace warptune::codegen::polyhedral
