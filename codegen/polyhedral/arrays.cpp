// Gives arrays their dimensions, and references their relations.

#include <algorithm>

#include "codegen/polyhedral/model.hpp"
#include "core/error.hpp"

namespace warptune::codegen::polyhedral {
namespace {

/// From the points of `domain` to the values from `lower` up to `end`.
isl::map interval(const isl::set& domain, const isl::pw_aff& lower, const isl::pw_aff& end) {
  const isl::space line = universe(domain.ctx(), 1).space();
  return to_map(lower)
      .apply_range(isl::manage(isl_map_lex_le(line.copy())))
      .intersect(to_map(end).apply_range(isl::manage(isl_map_lex_gt(line.copy()))))
      .intersect_domain(domain);
}

/// The bytes of an element that a reference to a struct's member means.
SubscriptValues bytes_meant(Model& model, const Reference& reference) {
  const isl::set& all = model.affine.all_points();
  isl::pw_aff offset = constant_on(all, 0);
  const Node* part = reference.place;
  int64_t size = model.scop.bytes_of(part->type);
  for (; part != reference.access; part = part->children.data()) {
    if (part->kind == Kind::member) {
      offset = offset.add_constant(part->value);
    } else if (const auto index = model.affine.value_in(part->children[1], reference.domain)) {
      offset = offset.add(index->scale(part->value));
    } else {
      // Somewhere in the member that holds the array.
      while (part->kind == Kind::element) part = part->children.data();
      const Record& record = model.scop.records[part->children[0].type.record];
      const auto next = std::ranges::find(record.members, part->text, &Member::name) + 1;
      Reference whole = reference;
      whole.place = part;
      const isl::map start = bytes_meant(model, whole).relation;
      size = (next == record.members.end() ? record.bytes : next->offset) - part->value;
      const isl::set line = universe(all.ctx(), 1);
      const isl::pw_aff byte = dimension_on(line, 0);
      return {start.apply_range(interval(
                  line, byte, byte.add_constant(size - model.scop.bytes_of(part->type) + 1))),
              false};
    }
  }
  return {interval(reference.domain, offset, offset.add_constant(size)), true};
}

class Shaper {
 public:
  explicit Shaper(Model& model)
      : model_(model), affine_(model.affine), nest_(model.nest), as_written_(nest_.region->body) {}

  void run() {
    VariableSet variables;
    for (const Reference& reference : model_.references) variables.insert(reference.access->value);
    for (const int64_t variable : variables) recover_dimensions(variable);
    for (const int64_t variable : variables) shape(variable);
    mark_steering_arrays();
  }

 private:
  std::vector<Reference*> references_to(int64_t variable) const {
    std::vector<Reference*> found;
    for (Reference& reference : model_.references) {
      if (reference.access->value == variable) found.push_back(&reference);
    }
    return found;
  }

  void recover_dimensions(int64_t variable) {
    if (nest_.variable(variable).extents.size() != 1) return;
    const std::vector<Reference*> references = references_to(variable);
    std::set<const Node*> inside;
    for (const Reference* reference : references) {
      walk(reference->access->children[0], [&](const Node& part) { inside.insert(&part); });
    }
    const bool nested = std::ranges::any_of(
        model_.references, [&](const Reference& r) { return inside.contains(r.access); });
    if (references.empty()) return;
    std::vector<Node> extents = delinearise(model_, references);
    if (extents.empty()) return;
    recovered_[variable] = std::move(extents);
    // The references within the rewritten subscripts have moved.
    if (nested) extract_statements(model_);
  }

  std::optional<isl::pw_aff> size_of(const Node& extent) {
    if (extent.kind == Kind::empty || !affine_.is_invariant(extent)) return std::nullopt;
    const std::optional<isl::pw_aff> value = affine_.value_in(extent, affine_.all_points());
    return value ? std::optional(isl::manage(isl_pw_aff_project_domain_on_params(value->copy())))
                 : std::nullopt;
  }

  /// The points of `space` whose dimension `d` is at least zero, and below `extent` if there is
  /// one.
  static isl::set within(const isl::space& space, size_t d,
                         const std::optional<isl::pw_aff>& extent) {
    const isl::set all = isl::set::universe(space);
    const isl::pw_aff index = dimension_on(all, d);
    const isl::set from_zero = index.ge_set(constant_on(all, 0));
    return extent ? from_zero.intersect(index.lt_set(extent->insert_domain(space))) : from_zero;
  }

  /// One subscript of one reference. What is certain must be within the extent; the rest is cut to
  /// it.
  isl::map confine(Reference& reference, size_t d, const std::optional<isl::pw_aff>& extent,
                   bool is_promise) {
    const auto [values, exact] =
        subscript_values(affine_, reference.access->children[d], reference.domain);
    const bool bounded = is_bounded(values.range());
    const isl::set allowed =
        within(values.space().range(), 0, is_promise && bounded ? std::nullopt : extent);
    const std::string& name = nest_.variable(reference.access->value).name;
    if (exact && reference.certain) {
      const isl::set stray = values.intersect_range(allowed.complement()).domain();
      if (affine_.valid().intersect(reference.domain.params()).is_subset(stray.params())) {
        model_.refuse(nest_.statements[reference.statement].code->line,
                      fmt::format("subscript {} of '{}', which leaves the array", d + 1, name),
                      "keep each subscript from 0 to its extent, and point pointers at the first "
                      "element used");
      }
      affine_.exclude(stray, fmt::format("the subscripts of '{}' stay within the array", name));
      return values;
    }
    if (exact && d == 0 && nest_.variable(reference.access->value).pointer) {
      // Memory before a pointer may be the user's to read, but it is not copied.
      const isl::set before =
          values.intersect_range(within(values.space().range(), 0, std::nullopt).complement())
              .domain();
      if (affine_.can_exclude(before)) {
        affine_.exclude(before, fmt::format("no subscript of '{}' is negative", name));
      } else {
        may_go_negative_.insert(reference.access->value);
      }
    }
    if (!exact) inexact_.insert(&reference);
    return values.intersect_range(allowed);
  }

  void relate(Reference& reference, const Array& array,
              const std::vector<std::optional<isl::pw_aff>>& extents) {
    const Variable& variable = nest_.variable(array.variable);
    isl::map relation = map_from(reference.domain);
    for (const int64_t iterator : array.scope) {
      const Node counter = make_access(iterator, nest_.variable(iterator).type);
      relation =
          join_outputs(relation, subscript_values(affine_, counter, reference.domain).relation);
    }
    for (size_t d = 0; d < extents.size(); ++d) {
      relation =
          join_outputs(relation, confine(reference, d, extents[d], d == 0 && variable.pointer));
    }
    if (variable.type.record != none) {
      const SubscriptValues bytes = bytes_meant(model_, reference);
      relation = join_outputs(relation, bytes.relation);
      if (!bytes.exact) inexact_.insert(&reference);
    }
    reference.certain = reference.certain && !inexact_.contains(&reference);
    reference.array = nest_.arrays.size();
    relation = leading_inputs(relation, rank(model_.domains[reference.statement]));
    relation = isl::manage(isl_map_set_tuple_name(relation.release(), isl_dim_in,
                                                  statement_name(reference.statement).c_str()));
    reference.relation =
        isl::manage(isl_map_set_tuple_name(relation.release(), isl_dim_out,
                                           fmt::format("A{}", reference.array).c_str()))
            .coalesce();
  }

  /// The first extent of a flat array that has been given rows counts elements, and not rows.
  std::vector<std::optional<isl::pw_aff>> extents_of(int64_t index, bool with_first) {
    const Variable& variable = nest_.variable(index);
    std::vector<std::optional<isl::pw_aff>> extents;
    if (variable.extents.empty()) return extents;
    const bool flat = recovered_.contains(index);
    extents.push_back(with_first && !flat ? size_of(variable.extents[0]) : std::nullopt);
    for (const Node& extent :
         flat ? recovered_.at(index)
              : std::vector(variable.extents.begin() + 1, variable.extents.end())) {
      extents.push_back(size_of(extent));
      if (extents.back() || variable.storage == Storage::local) continue;
      model_.refuse(
          nest_.region->line,
          "an extent of '" + variable.name + "' that changes, or depends on data",
          "copy it to an integer that the region leaves alone, and declare the array with that");
    }
    return extents;
  }

  void shape(int64_t index) {
    const std::vector<Reference*> references = references_to(index);
    if (references.empty()) return;
    const Variable& variable = nest_.variable(index);
    Array array{.variable = index, .temporary = model_.temporaries.contains(index)};
    if (array.temporary) array.scope = model_.temporaries.at(index);
    const bool open =
        !variable.extents.empty() && std::ranges::any_of(references, [&](const Reference* r) {
          return !r->certain ||
                 !is_bounded(
                     subscript_values(affine_, r->access->children[0], r->domain).relation.range());
        });
    const auto extents = extents_of(index, open || !variable.pointer);
    bool bounded = true;
    for (Reference* reference : references) {
      relate(*reference, array, extents);
      array.written = array.written || reference->writes;
      bounded = bounded && is_bounded(reference->relation.range());
    }
    const isl::set anywhere = all_parameters(affine_.all_points().ctx());
    array.extents.resize(array.scope.size());
    for (const auto& extent : extents)
      array.extents.push_back(extent ? model_.on_host(to_expr(*extent, anywhere)) : 0);
    for (size_t d = 1; d < extents.size() && !array.temporary; ++d) {
      model_.inner_extents[nest_.arrays.size()].push_back(extents[d].value());
    }
    array.origins.resize(array.extents.size());
    if (recovered_.contains(index)) model_.ragged.insert(nest_.arrays.size());
    if (!bounded || may_go_negative_.contains(index)) bound_by_length(array);
    nest_.arrays.push_back(array);
  }

  /// For an array whose subscripts tell nothing of how much of it is used.
  void bound_by_length(Array& array) {
    const Variable& variable = nest_.variable(array.variable);
    const std::optional<isl::pw_aff> declared = size_of(variable.extents[0]);
    if (array.temporary || variable.extents.empty()) {
      model_.refuse(nest_.region->line,
                    "the local array '" + variable.name + "', whose length is not known",
                    "give it extents that are constants or sizes");
    }
    Expr length;
    const bool negative = may_go_negative_.contains(array.variable);
    if (declared && !negative) {
      length = model_.on_host(to_expr(*declared, all_parameters(declared->ctx())));
    } else {
      const std::string remedy =
          negative ? "keep its subscripts from being negative by a test of the loop counters, or "
                     "point it at the first element used"
                   : "declare it with its length, as in " + variable.name + "[n]";
      nest_.inspections.push_back({variable.name + "_length", array.variable,
                                   slice_for(model_, as_written_, array.variable, remedy)});
      length = Expr::name(nest_.inspections.back().size);
    }
    model_.lengths[nest_.arrays.size()] = length;
  }

  void mark_steering_arrays() {
    VariableSet steering;
    for (size_t known = SIZE_MAX; known != steering.size();) {
      known = steering.size();
      walk(as_written_, [&](const Node& node) {
        const auto add = [&](const Node& part) { steering.merge(variables_in(part)); };
        if (node.kind == Kind::access) std::ranges::for_each(node.children, add);
        if (node.kind == Kind::element) add(node.children[1]);
        if (node.kind == Kind::for_)
          std::for_each(node.children.begin(), node.children.end() - 1, add);
        if (node.kind == Kind::assign && steering.contains(root_of(node.children[0]).value))
          add(node.children[1]);
      });
    }
    for (Array& array : nest_.arrays) array.steers = steering.contains(array.variable);
  }

  Model& model_;
  Affine& affine_;
  Nest& nest_;
  const Node as_written_;
  std::map<int64_t, std::vector<Node>> recovered_;
  std::set<const Reference*> inexact_;
  /// Pointers that only a condition on data keeps from a negative subscript.
  VariableSet may_go_negative_;
};

}  // namespace

SubscriptValues subscript_values(Affine& affine, const Node& subscript, const isl::set& domain) {
  if (const auto value = affine.value_in(subscript, domain))
    return {to_map(*value).intersect_domain(domain), true};
  const std::vector<Node>& parts = subscript.children;
  if (subscript.kind == Kind::cast && parts[0].type.is_integer() &&
      size_of(subscript.type.scalar) >= size_of(parts[0].type.scalar)) {
    return {subscript_values(affine, parts[0], domain).relation, false};
  }
  const isl::pw_aff zero = constant_on(affine.all_points(), 0);
  const bool limited =
      subscript.kind == Kind::binary && (subscript.text == "%" || subscript.text == "&");
  const auto limit = limited ? affine.value_in(parts[1], domain) : std::nullopt;
  const isl::map any = isl::manage(
      isl_map_from_domain_and_range(domain.copy(), universe(domain.ctx(), 1).release()));
  if (!limit) return {any, false};
  // Where the right operand may be negative, nothing is known.
  const isl::set odd = domain.intersect(limit->lt_set(zero));
  if (!affine.can_exclude(odd)) return {any, false};
  affine.exclude(odd, "the right operand of % or & in a subscript is not negative");
  if (subscript.text == "&") return {interval(domain, zero, limit->add_constant(1)), false};
  const auto dividend = affine.value_in(parts[0], domain);
  isl::set negative = dividend ? domain.intersect(dividend->lt_set(zero)) : domain;
  if (is_unsigned(subscript.type.scalar)) negative = isl::set::empty(domain.space());
  return {
      interval(domain, zero, *limit).unite(interval(negative, limit->neg().add_constant(1), zero)),
      false};
}

void shape_arrays(Model& model) { Shaper(model).run(); }

}  // namespace warptune::codegen::polyhedral
