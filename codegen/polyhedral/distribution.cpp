// The source's order, with each loop cut between the statements that no cycle of dependences ties.
// Parts that are parallel together stay together. This needs no solver.

#include <isl/schedule.h>

#include <algorithm>

#include "codegen/polyhedral/model.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

using Part = std::vector<size_t>;

/// The strongly connected components, each after those that it depends on.
std::vector<Part> components(Part left, const isl::union_map& dependences) {
  std::map<size_t, std::set<size_t>> needs;
  for (const size_t statement : left) needs[statement] = {statement};
  dependences.foreach_map([&](const isl::map& map) {
    if (!map.is_empty())
      needs[number_in(map.range_tuple_id().name())].insert(number_in(map.domain_tuple_id().name()));
  });
  for (const size_t via : left) {
    for (auto& [statement, earlier] : needs) {
      if (statement != via && earlier.contains(via))
        earlier.insert(needs[via].begin(), needs[via].end());
    }
  }
  std::vector<Part> parts;
  while (!left.empty()) {
    const size_t ready = *std::ranges::find_if(left, [&](size_t statement) {
      return std::ranges::all_of(left, [&](size_t other) {
        return !needs[statement].contains(other) || needs[other].contains(statement);
      });
    });
    const auto rest =
        std::ranges::stable_partition(left, [&](size_t s) { return needs[ready].contains(s); });
    parts.emplace_back(left.begin(), rest.begin());
    left.erase(left.begin(), rest.begin());
  }
  return parts;
}

class Distributor {
 public:
  explicit Distributor(const Model& model) : model_(model) {}

  /// `open` are the dependences within one iteration of the `depth` loops around the statements.
  isl::schedule order(const Part& statements, size_t depth, const isl::union_map& open) const {
    std::vector<Part> parts;
    for (const Part& part : components(statements, among(statements, open))) {
      const SourceLoop* loop = loop_of(part, depth);
      if (loop != nullptr && !parts.empty() && loop_of(parts.back(), depth) == loop) {
        Part both = parts.back();
        append(both, part);
        std::ranges::sort(both);
        if (carried_by(model_, *loop, among(both, open)).is_empty()) {
          parts.back() = both;
          continue;
        }
      }
      parts.push_back(part);
    }
    isl::schedule all = order_of_part(parts[0], depth, open);
    for (size_t i = 1; i < parts.size(); ++i) {
      all = isl::manage(
          isl_schedule_sequence(all.release(), order_of_part(parts[i], depth, open).release()));
    }
    return all;
  }

 private:
  isl::union_set instances_of(const Part& part) const {
    isl::union_set all = isl::union_set::empty(model_.context.ctx());
    for (const size_t statement : part) all = all.unite(model_.domains[statement]);
    return all;
  }

  isl::union_map among(const Part& part, const isl::union_map& dependences) const {
    const isl::union_set own = instances_of(part).universe();
    return dependences.intersect_domain(own).intersect_range(own);
  }

  /// Statements in a cycle share their loop.
  const SourceLoop* loop_of(const Part& part, size_t depth) const {
    const auto found = std::ranges::find_if(model_.loops, [&](const SourceLoop& loop) {
      return loop.depth == depth && loop.first <= part[0] && part[0] < loop.end;
    });
    return found == model_.loops.end() ? nullptr : &*found;
  }

  isl::schedule order_of_part(const Part& part, size_t depth, const isl::union_map& open) const {
    const SourceLoop* loop = loop_of(part, depth);
    if (loop == nullptr) return isl::schedule::from_domain(instances_of(part));
    const isl::union_map inner =
        among(part, open).intersect(same_value(iteration_of(model_, *loop, depth + 1)));
    return within_loop(model_, *loop, part, order(part, depth + 1, inner));
  }

  const Model& model_;
};

}  // namespace

isl::schedule within_loop(const Model& model, const SourceLoop& loop,
                          const std::vector<size_t>& statements, const isl::schedule& body) {
  isl::union_pw_aff order = isl::manage(isl_union_pw_aff_empty_ctx(body.ctx().get()));
  for (const size_t statement : statements) {
    order = order.union_add(dimension_on(model.domains[statement], loop.depth)
                                .scale(constant_step(*loop.code) == -1 ? -1 : 1));
  }
  return isl::manage(
      isl_schedule_insert_partial_schedule(body.copy(), isl::multi_union_pw_aff(order).release()));
}

isl::schedule distribute_loops(const Model& model) {
  Part live;
  model.instances.foreach_set([&](const isl::set& set) {
    if (!set.is_empty()) live.push_back(number_in(isl_set_get_tuple_name(set.get())));
  });
  std::ranges::sort(live);
  return Distributor(model).order(live, 0, model.dependences);
}

}  // namespace warptune::codegen::polyhedral
