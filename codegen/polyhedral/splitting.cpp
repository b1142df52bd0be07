// Splits the iterations of a loop, so that the parts can be scheduled apart.

#include <algorithm>
#include <ranges>

#include "codegen/polyhedral/model.hpp"
#include "codegen/polyhedral/normalise.hpp"

namespace warptune::codegen::polyhedral {
namespace {

/// Iterations in a chunk of a reduction that has no loops within it.
constexpr int64_t chunk_length = 4096;
/// Each split makes three copies of a body.
constexpr size_t most_splits = 2;

bool counts_up(const Node& loop) { return constant_step(loop) == 1; }

/// A subscript that stays the same throughout the loop, where `write` has the loop's iterator, and
/// that the iterator passes on its way.
const Node* pivot_between(Model& model, const SourceLoop& loop, const Reference& write,
                          const Reference& read) {
  const std::vector<int64_t>& iterators = model.nest.statements[read.statement].iterators;
  const auto is_outer = [&](int64_t variable) {
    return std::count(iterators.begin(), iterators.begin() + static_cast<ptrdiff_t>(loop.depth),
                      variable) +
               std::ranges::count(model.nest.sizes, variable) >
           0;
  };
  for (size_t d = 0; d < write.access->children.size(); ++d) {
    const Node& own = write.access->children[d];
    const Node& fixed = read.access->children[d];
    if (!is_scalar_access(own) || own.value != loop.code->value ||
        !std::ranges::all_of(variables_in(fixed), is_outer))
      continue;
    const std::optional<isl::pw_aff> pivot = model.affine.value_in(fixed, read.domain);
    const isl::pw_aff counter = dimension_on(model.affine.all_points(), loop.depth);
    if (pivot && !read.domain.is_disjoint(counter.lt_set(*pivot)) &&
        !read.domain.is_disjoint(counter.gt_set(*pivot)))
      return &fixed;
  }
  return nullptr;
}

const Node* pivot_of(Model& model, const SourceLoop& loop) {
  if (!counts_up(*loop.code) || carried_by(model, loop, model.dependences).is_empty())
    return nullptr;
  const auto is_inside = [&](const Reference& reference) {
    return reference.statement >= loop.first && reference.statement < loop.end;
  };
  for (const Reference& write : model.references | std::views::filter(is_inside)) {
    for (const Reference& read : model.references | std::views::filter(is_inside)) {
      if (!write.writes || !read.reads || write.array != read.array) continue;
      if (const Node* pivot = pivot_between(model, loop, write, read)) return pivot;
    }
  }
  return nullptr;
}

/// The test must keep failing once it has failed, since the chunks skip ahead.
bool has_upper_bound(const Node& loop) {
  const Node& test = loop.children[1];
  return counts_up(loop) && test.kind == Kind::binary && (test.text == "<" || test.text == "<=") &&
         is_scalar_access(test.children[0]) && test.children[0].value == loop.value &&
         !variables_in(test.children[1]).contains(loop.value);
}

/// The reductions, if they are all that holds the loop and each run has its accumulators.
std::vector<Update> chunkable(const Model& model, const SourceLoop& loop) {
  if (!has_upper_bound(*loop.code) || loop.first == loop.end) return {};
  // Chunks whose bounds follow an outer loop are too much for isl.
  VariableSet header = variables_in(loop.code->children[0]);
  header.merge(variables_in(loop.code->children[1]));
  const std::vector<int64_t>& iterators = model.nest.statements[loop.first].iterators;
  for (size_t d = 0; d < loop.depth; ++d) {
    if (header.contains(iterators[d])) return {};
  }
  const auto instances = [&](size_t count) {
    return iteration_of(model, loop, count).intersect_domain(model.instances);
  };
  std::vector<Update> updates =
      reductions_along(model, instances(loop.depth), instances(loop.depth + 1))
          .value_or(std::vector<Update>{});
  const isl::set runs = leading(loop.iterations, loop.depth);
  const VariableSet changing = variables_written(*loop.code);
  const bool plain = std::ranges::all_of(updates, [&](const Update& update) {
    const isl::set updating = leading(model.domains[update.statement], loop.depth);
    return is_scalar_access(update.place()) ||
           (std::ranges::none_of(
                update.place().children,
                [&](const Node& s) { return intersects(variables_in(s), changing); }) &&
            runs.is_subset(isl::manage(isl_set_reset_tuple_id(updating.copy()))));
  });
  return plain ? updates : std::vector<Update>{};
}

Node add_local(Region& region, const std::string& name, const Type& type) {
  region.variables.push_back({name, type});
  return make_access(std::ssize(region.variables) - 1, type);
}

/// Replaces the accumulator in `copy`, a copy of `original`.
void redirect(const Node& original, Node& copy, const Update& update, const Node& partial) {
  if (update.has(&original)) {
    copy = partial;
    return;
  }
  for (size_t i = 0; i < original.children.size(); ++i) {
    if (i < copy.children.size()) redirect(original.children[i], copy.children[i], update, partial);
  }
}

void chunk(const Node& original, const std::vector<Update>& updates, Region& region) {
  Node& loop = loop_over(region.body, original.value);
  const int64_t line = loop.line;
  const int64_t length = contains_kind(loop.children[3], Kind::for_) ? 1 : chunk_length;
  const Node counter = loop.children[1].children[0];
  const Node start = add_local(region, "chunk", counter.type);
  std::vector<Node> before;
  std::vector<Node> after;
  for (const Update& update : updates) {
    const Node& place = update.place();
    const Node partial =
        add_local(region, region.variables[place.value].name + "_part", place.type);
    redirect(original, loop, update, partial);
    before.insert(before.begin(), {Kind::declare, {}, {}, "", partial.value, line});
    before.push_back(make_assign(partial, identity_of(update), line));
    after.push_back(make_assign(place, combined(update, place, partial), line));
  }
  // The old iterator counts within the chunk, so that the loop is the same in all of them.
  const Scalar type = counter.type.scalar;
  const Node first = std::exchange(loop.children[0].children[1], make_integer(0, type));
  Node test = loop.children[1];
  test.children[0] = start;
  for (const size_t part : {1, 3})
    substitute(region, loop.children[part], loop.value, make_binary("+", start, counter, type));
  const Node within = make_binary("<", counter, make_integer(length, type), Scalar::i32);
  loop.children[1] = make_binary("&&", within, loop.children[1], Scalar::i32);
  before.push_back(loop);
  before.insert(before.end(), after.begin(), after.end());
  loop = make_for(start, first, test, length, make_block(before, line), line);
}

}  // namespace

bool split_at_pivots(Model& model, Region& region) {
  size_t splits = 0;
  for (const SourceLoop& source : model.loops | std::views::reverse) {
    const Node* pivot = splits < most_splits ? pivot_of(model, source) : nullptr;
    if (pivot == nullptr) continue;
    ++splits;
    Node& loop = loop_over(region.body, source.code->value);
    const Node counter = make_access(loop.value, region.variables[loop.value].type);
    std::vector<Node> parts;
    for (const char* op : {"<", "==", ">"}) {
      const Node test = make_binary(op, make_cast(counter, Scalar::i64),
                                    make_cast(*pivot, Scalar::i64), Scalar::i32);
      parts.push_back(loop);
      parts.back().children[3] =
          make_block({make_if(test, loop.children[3], make_block({}), loop.line)}, loop.line);
    }
    loop = make_block(parts, loop.line);
  }
  return splits > 0;
}

bool chunk_reductions(Model& model, Region& region, bool& reorders) {
  bool changed = false;
  // Accumulators are found in the copy by their position, which recovering rows changes.
  const auto kept_shape = [&](const Update& update) {
    return update.place().children.size() == region.variables[update.place().value].extents.size();
  };
  size_t settled = 0;  // The statements before this one are within a parallel loop.
  for (const SourceLoop& loop : model.loops) {
    if (loop.first < settled) continue;
    if (carried_by(model, loop, model.dependences).is_empty()) {
      settled = loop.end;
      continue;
    }
    const std::vector<Update> updates = chunkable(model, loop);
    if (updates.empty() || !std::ranges::all_of(updates, kept_shape)) continue;
    chunk(*loop.code, updates, region);
    reorders = reorders || std::ranges::any_of(updates, &Update::rounds);
    changed = true;
    settled = loop.end;
  }
  return changed;
}

}  // namespace warptune::codegen::polyhedral
