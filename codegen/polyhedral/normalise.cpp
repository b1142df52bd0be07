#include "codegen/polyhedral/normalise.hpp"

#include <algorithm>

#include "codegen/polyhedral/tree.hpp"

namespace warptune::codegen::polyhedral {
namespace {

constexpr size_t longest_abbreviation = 100;
constexpr int64_t largest_private_array = 256;

bool is_integer_arithmetic(const Node& node) {
  return !contains(node, [](const Node& part) {
    return !part.type.is_integer() || part.kind == Kind::member || part.kind == Kind::element ||
           (part.kind == Kind::access && !part.children.empty());
  }) && !has_effects(node);
}

/// Cheap enough for each thread to work out for itself.
bool is_scalar_arithmetic(const Node& node) {
  return !contains(node, [](const Node& part) {
    return part.type.record != none || part.kind == Kind::call || part.kind == Kind::member ||
           part.kind == Kind::element || (part.kind == Kind::access && !part.children.empty());
  }) && !has_effects(node);
}

/// Removes the locals of `block` that are never named, or only given a value without effects.
void remove_unused(const Region& region, Node& block) {
  const auto is_definition = [](const Node& node) {
    return node.kind == Kind::assign && is_scalar_access(node.children[0]) &&
           !has_effects(node.children[1]);
  };
  VariableSet unused;
  VariableSet used;
  for (const Node& statement : block.children) {
    if (statement.kind == Kind::declare) unused.insert(statement.value);
    used.merge(variables_in(is_definition(statement) ? statement.children[1] : statement));
    walk(statement, [&](const Node& part) {
      if (part.kind != Kind::declare) return;
      for (const Node& extent : region.variables[part.value].extents)
        used.merge(variables_in(extent));
    });
  }
  std::erase_if(unused, [&](int64_t variable) { return used.contains(variable); });
  std::erase_if(block.children, [&](const Node& statement) {
    return (statement.kind == Kind::declare && unused.contains(statement.value)) ||
           (is_definition(statement) && unused.contains(statement.children[0].value));
  });
}

void substitute_in_block(Region& region, Node& block) {
  std::vector<Node>& statements = block.children;
  // A case label lets control enter after an assignment.
  if (std::ranges::any_of(statements, [](const Node& s) {
        return s.kind == Kind::case_ || s.kind == Kind::default_;
      })) {
    return;
  }
  std::vector<VariableSet> written_from(statements.size() + 1);
  for (size_t i = statements.size(); i-- > 0;) {
    written_from[i] = written_from[i + 1];
    written_from[i].merge(variables_written(statements[i]));
  }
  for (size_t i = 0; i < statements.size(); ++i) {
    const Node& definition = statements[i];
    if (definition.kind != Kind::assign || !definition.text.empty() ||
        !is_scalar_access(definition.children[0]))
      continue;
    const int64_t variable = definition.children[0].value;
    const Node& value = definition.children[1];
    // A coefficient that is set before the loops would otherwise need a launch of its own.
    const bool is_coefficient = &block == &region.body && is_scalar_arithmetic(value) &&
                                !intersects(variables_in(value), written_from[0]);
    if (!(is_integer_arithmetic(value) || is_coefficient) ||
        count_nodes(value) > longest_abbreviation || written_from[i + 1].contains(variable) ||
        intersects(variables_in(value), written_from[i])) {
      continue;
    }
    for (size_t later = i + 1; later < statements.size(); ++later)
      substitute(region, statements[later], variable, value);
  }
  remove_unused(region, block);
}

bool is_small_array(const Variable& variable) {
  int64_t elements = 1;
  for (const Node& extent : variable.extents) {
    if (extent.kind != Kind::integer || extent.value > largest_private_array) return false;
    elements = std::min(elements * extent.value, largest_private_array + 1);
  }
  return !variable.extents.empty() && elements <= largest_private_array;
}

using Run = std::pair<size_t, size_t>;  // The first and the last statement.

std::optional<Run> uses_of(const std::vector<VariableSet>& named, int64_t variable) {
  std::optional<Run> run;
  for (size_t i = 0; i < named.size(); ++i) {
    if (named[i].contains(variable)) run = {run ? run->first : i, i};
  }
  return run;
}

void group_in_block(const Region& region, Node& block, bool in_loop) {
  std::vector<Node>& statements = block.children;
  std::vector<VariableSet> named;
  named.reserve(statements.size());
  for (const Node& statement : statements) named.push_back(variables_in(statement));
  // `joined[i]` ties statement i to the one before; `moved[i]` are declarations that go with it.
  std::vector<bool> joined(statements.size());
  std::vector<std::vector<Node>> moved(statements.size());
  for (Node& declaration : statements) {
    if (declaration.kind != Kind::declare) continue;
    const std::optional<Run> run = uses_of(named, declaration.value);
    if (!run) continue;
    const std::span members(&statements[run->first], run->second - run->first + 1);
    const Variable& variable = region.variables[declaration.value];
    const bool straight =
        std::ranges::none_of(members, [](const Node& s) { return contains_kind(s, Kind::for_); });
    if (!(is_small_array(variable) ? straight || in_loop : straight && variable.extents.empty()))
      continue;
    for (size_t i = run->first + 1; i <= run->second; ++i) joined[i] = true;
    moved[run->first].push_back(std::exchange(declaration, Node{}));
  }
  std::vector<Node> declarations;
  std::vector<Node> grouped;
  for (size_t i = 0; i < statements.size(); ++i) {
    Node& statement = statements[i];
    if (statement.kind == Kind::declare) declarations.push_back(statement);
    if (statement.kind == Kind::declare || statement.kind == Kind::empty) continue;
    if (!joined[i] && moved[i].empty()) {
      grouped.push_back(std::move(statement));
      continue;
    }
    if (!joined[i]) grouped.push_back({Kind::block, {}, {}, "", 1, statement.line});
    std::ranges::move(moved[i], std::back_inserter(grouped.back().children));
    grouped.back().children.push_back(std::move(statement));
  }
  statements = std::move(declarations);
  std::ranges::move(grouped, std::back_inserter(statements));
}

void group_below(const Region& region, Node& node, bool in_loop) {
  if (node.kind == Kind::block && node.value == 0) group_in_block(region, node, in_loop);
  if ((node.kind != Kind::block || node.value != 0) && node.kind != Kind::for_ &&
      node.kind != Kind::if_)
    return;
  for (Node& child : node.children) group_below(region, child, in_loop || node.kind == Kind::for_);
}

/// Whether the loop's header can be run where the original would not have reached it.
bool has_harmless_header(const Node& loop, const VariableSet& changing) {
  const Node& test = loop.children[1];
  const std::optional<int64_t> step = constant_step(loop);
  if (!step || test.kind != Kind::binary || !test.text.starts_with(*step > 0 ? "<" : ">") ||
      !is_scalar_access(test.children[0]) || test.children[0].value != loop.value ||
      leaves_loop(loop.children[3]) || variables_written(loop.children[3]).contains(loop.value)) {
    return false;
  }
  return std::ranges::all_of(
      std::array{&loop.children[0].children[1], &test.children[1]}, [&](const Node* bound) {
        return is_integer_arithmetic(*bound) && !intersects(variables_in(*bound), changing) &&
               !contains(*bound, [](const Node& part) {
                 return (part.text == "/" || part.text == "%") &&
                        part.children[1].kind != Kind::integer;
               });
      });
}

void guard(Node& node, const Node& condition, const VariableSet& changing) {
  if (node.kind == Kind::block && node.value == 0) {
    for (Node& child : node.children) guard(child, condition, changing);
  } else if (node.kind == Kind::for_ && has_harmless_header(node, changing)) {
    guard(node.children[3], condition, changing);
  } else if (node.kind != Kind::declare) {
    const int64_t line = node.line;
    node = make_if(condition, make_block({std::move(node)}), make_block({}), line);
  }
}

void sink_below(Node& node, const VariableSet& changing) {
  if ((node.kind != Kind::block || node.value != 0) && node.kind != Kind::for_ &&
      node.kind != Kind::if_)
    return;
  for (Node& child : node.children) sink_below(child, changing);
  if (node.kind != Kind::if_ || !contains_kind(node, Kind::for_) || leaves_loop(node)) return;
  const Node condition = node.children[0];
  const bool on_data =
      !is_integer_arithmetic(condition) || intersects(variables_in(condition), changing);
  if (!on_data || intersects(variables_in(condition), variables_written(node)) ||
      has_effects(condition))
    return;
  guard(node.children[1], condition, changing);
  guard(node.children[2], {Kind::unary, {}, {condition}, "!"}, changing);
  node = make_block({node.children[1], node.children[2]}, node.line);
}

}  // namespace

void substitute(Region& region, Node& node, int64_t variable, const Node& value) {
  if (node.kind == Kind::access && node.value == variable) {
    node = value;
    return;
  }
  if (node.kind == Kind::declare) {
    for (Node& extent : region.variables[node.value].extents)
      substitute(region, extent, variable, value);
  }
  for (Node& child : node.children) substitute(region, child, variable, value);
}

void substitute_abbreviations(Region& region) {
  walk(region.body, [&](Node& node) {
    if (node.kind == Kind::block) substitute_in_block(region, node);
  });
}

void group_statements(Region& region) { group_below(region, region.body, false); }

void sink_conditions(Region& region) {
  VariableSet changing = variables_written(region.body);
  walk(region.body, [&](const Node& node) {
    if (node.kind == Kind::for_) changing.erase(node.value);
  });
  sink_below(region.body, changing);
}

}  // namespace warptune::codegen::polyhedral
