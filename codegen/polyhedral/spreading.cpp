// Finds the loops whose iterations can run in any order, given partial results for reductions.

#include <algorithm>

#include "codegen/polyhedral/model.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

/// Whether all of a run updates one element, which can be named wherever the statement runs.
bool has_one_accumulator(const Model& model, const Update& update, const isl::union_map& run) {
  const auto reference = std::ranges::find(model.references, &update.place(), &Reference::access);
  if (reference == model.references.end()) return false;
  const std::vector<int64_t>& iterators = model.nest.statements[update.statement].iterators;
  const auto is_known = [&](int64_t variable) {
    return std::ranges::count(iterators, variable) +
               std::ranges::count(model.nest.sizes, variable) >
           0;
  };
  return std::ranges::all_of(update.place().children,
                             [&](const Node& subscript) {
                               return std::ranges::all_of(variables_in(subscript), is_known);
                             }) &&
         model.domains[update.statement].is_subset(reference->relation.domain()) &&
         run.reverse().apply_range(reference->relation).is_single_valued();
}

void statements_in(const Code& code, std::set<size_t>& statements) {
  if (code.kind == Code::Kind::leaf) statements.insert(code.target);
  for (const Code& child : code.children) statements_in(child, statements);
}

/// From the instances of `statements` to the first `count` dimensions of their time in a launch.
isl::union_map time_until(const Tiling& tiling, const std::set<size_t>& statements, size_t count) {
  isl::union_map times = isl::union_map::empty(tiling.places.ctx());
  for (const size_t statement : statements) {
    times = times.unite(
        leading_outputs(padded(tiling.instances.at(statement).reverse(), count), count));
  }
  return times;
}

}  // namespace

std::optional<std::vector<Update>> reductions_along(const Model& model, const isl::union_map& run,
                                                    const isl::union_map& iteration) {
  const isl::union_map together = same_value(run).intersect_params(model.context);
  const isl::union_map apart = together.subtract(same_value(iteration));
  if (apart.is_empty()) return std::nullopt;
  std::vector<const Reference*> references;
  std::vector<Update> updates;
  run.foreach_map([&](const isl::map& map) {
    const size_t statement = number_in(map.domain_tuple_id().name());
    append(updates, updates_in(*model.nest.statements[statement].code, statement));
    for (const Reference& reference : model.references) {
      if (reference.statement == statement) references.push_back(&reference);
    }
  });
  std::erase_if(updates,
                [&](const Update& update) { return !has_one_accumulator(model, update, run); });
  std::ranges::stable_sort(updates, {}, &Update::statement);
  const auto combiner_of = [&](const Reference* reference) {
    const auto found =
        std::ranges::find_if(updates, [&](const Update& u) { return u.has(reference->access); });
    return found == updates.end() ? std::nullopt : std::optional(found->combiner);
  };
  for (const Reference* write : references) {
    for (const Reference* other : references) {
      if (!write->writes || write->array != other->array) continue;
      const bool accumulates = combiner_of(write) || combiner_of(other);
      if (accumulates && combiner_of(write) == combiner_of(other)) continue;
      // Nothing else may see an accumulator, even within one iteration.
      const isl::map conflicts = write->relation.apply_range(other->relation.reverse());
      if (!(accumulates ? together : apart).intersect(conflicts).is_empty()) return std::nullopt;
    }
  }
  return updates;
}

void mark_spread_loops(const Model& model, const Tiling& tiling, size_t parallel, Code& body) {
  for (Code& child : body.children) mark_spread_loops(model, tiling, parallel, child);
  if (body.kind != Code::Kind::loop || has_spread_loop(body, false)) return;
  std::set<size_t> statements;
  statements_in(body, statements);
  const size_t outer = parallel + number_in(body.variable);
  if (auto reductions = reductions_along(model, time_until(tiling, statements, outer),
                                         time_until(tiling, statements, outer + 1))) {
    body.spreads = true;
    body.reductions = std::move(*reductions);
  }
}

}  // namespace warptune::codegen::polyhedral
