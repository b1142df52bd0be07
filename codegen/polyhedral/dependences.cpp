#include <fmt/core.h>
#include <isl/schedule.h>

#include <algorithm>

#include "codegen/polyhedral/model.hpp"

namespace warptune::codegen::polyhedral {
namespace {

bool reads(const Reference& reference) { return reference.reads; }
bool may_write(const Reference& reference) { return reference.writes; }
bool must_write(const Reference& reference) { return reference.writes && reference.certain; }

/// For each of `sinks`, the `sources` before it that no certain write separates from it.
isl::union_flow last_sources(const Model& model, const isl::union_map& sinks,
                             const isl::union_map& sources) {
  return isl::union_access_info(sinks)
      .set_kill(model.accesses(must_write))
      .set_may_source(sources)
      .set_schedule(model.original)
      .compute_flow();
}

/// The statements that write a result, and those whose values reach one that does.
isl::union_set live_statements(const Model& model, const isl::union_map& flow) {
  const isl::union_map results = model.accesses([&](const Reference& reference) {
    return reference.writes && model.nest.variable(reference.access->value).read_later;
  });
  isl::union_set live = model.never_overwritten(results).domain().universe();
  const isl::union_map feeds = flow.universe().reverse();
  while (true) {
    const isl::union_set more = live.unite(live.apply(feeds));
    if (more.is_subset(live)) return live;
    live = more;
  }
}

std::string describe(const Model& model, const isl::union_map& carried) {
  for (const Reference& source : model.references) {
    for (const Reference& sink : model.references) {
      if (source.array != sink.array || (!source.writes && !sink.writes) ||
          carried.intersect(source.relation.apply_range(sink.relation.reverse())).is_empty()) {
        continue;
      }
      const auto line = [&](const Reference& r) {
        return model.nest.statements[r.statement].code->line;
      };
      return fmt::format("line {} {} '{}', and line {} {} it in a later iteration", line(source),
                         source.writes ? "writes" : "reads",
                         model.nest.variable(source.access->value).name, line(sink),
                         sink.reads && source.writes ? "reads" : "overwrites");
    }
  }
  return "";
}

}  // namespace

isl::union_map Model::accesses(const std::function<bool(const Reference&)>& wanted) const {
  isl::union_map all = isl::union_map::empty(context.ctx());
  for (const Reference& reference : references) {
    if (wanted(reference)) all = all.unite(reference.relation);
  }
  return all.intersect_params(context).coalesce();
}

isl::union_map Model::never_overwritten(const isl::union_map& writes) const {
  return writes.subtract(
      last_sources(*this, accesses(must_write), writes).full_may_dependence().range_factor_range());
}

isl::union_map iteration_of(const Model& model, const SourceLoop& loop, size_t count) {
  isl::union_map all = isl::union_map::empty(model.context.ctx());
  for (size_t statement = loop.first; statement < loop.end; ++statement) {
    const isl::map identity = isl::set::universe(model.domains[statement].space()).identity();
    all = all.unite(isl::manage(
        isl_map_reset_tuple_id(leading_outputs(identity, count).release(), isl_dim_out)));
  }
  return all;
}

isl::union_map carried_by(const Model& model, const SourceLoop& loop,
                          const isl::union_map& dependences) {
  return dependences.intersect(same_value(iteration_of(model, loop, loop.depth)))
      .subtract(same_value(iteration_of(model, loop, loop.depth + 1)));
}

void compute_dependences(Model& model) {
  isl::union_flow flow = last_sources(model, model.accesses(reads), model.accesses(may_write));
  model.live_in = flow.may_no_source();
  const isl::union_set all = model.original.domain().intersect_params(model.context);
  model.instances = all.intersect(live_statements(model, flow.may_dependence()));
  if (model.instances.is_empty()) {
    model.refuse(model.nest.region->line, "a region whose results nothing uses",
                 "write them to an argument or a global, or use them after the region");
  }
  const size_t dead = std::erase_if(model.references, [&](const Reference& reference) {
    return model.instances.intersect(isl::set::universe(model.domains[reference.statement].space()))
        .is_empty();
  });
  if (dead > 0) {
    model.original = isl::manage(
        isl_schedule_intersect_domain(model.original.release(), model.instances.copy()));
    flow = last_sources(model, model.accesses(reads), model.accesses(may_write));
    model.live_in = flow.may_no_source();
  }
  const isl::union_map writes = model.accesses(may_write);
  const isl::union_flow reuse = last_sources(model, writes, writes.unite(model.accesses(reads)));
  model.flow = flow.full_may_dependence();
  model.dependences = flow.may_dependence().unite(reuse.may_dependence()).coalesce();
  for (const SourceLoop& loop : model.loops) {
    if (loop.code->text == "independent") {
      model.dependences =
          model.dependences.subtract(carried_by(model, loop, model.dependences)).coalesce();
    }
  }
}

void explain_obstacles(Model& model) {
  for (const SourceLoop& loop : model.loops) {
    const isl::union_map carried = carried_by(model, loop, model.dependences);
    if (carried.is_empty()) continue;
    model.nest.obstacles.push_back(
        fmt::format("line {}: the loop over {} carries a dependence: {}", loop.code->line,
                    model.nest.variable(loop.code->value).name, describe(model, carried)));
  }
}

}  // namespace warptune::codegen::polyhedral
