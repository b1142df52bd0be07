#pragma once

// Building and querying trees of Nodes.

#include <optional>
#include <set>

#include "codegen/polyhedral/scop.hpp"

namespace warptune::codegen::polyhedral {

using VariableSet = std::set<int64_t>;

Node make_integer(int64_t value, Scalar type = Scalar::i32);
Node make_access(int64_t variable, const Type& type);
Node make_binary(std::string op, Node a, Node b, Scalar type);
Node make_assign(Node place, Node value, int64_t line);
Node make_block(std::vector<Node> statements, int64_t line = 0);
Node make_if(Node condition, Node then, Node otherwise, int64_t line);
/// A loop whose own iterator is the variable of the access `counter`.
Node make_for(const Node& counter, Node first, Node condition, int64_t step, Node body,
              int64_t line);
/// `operand` itself if it has that type.
Node make_cast(Node operand, Scalar type);

/// An integer or a real as the host's C spells it, with its type.
std::string literal_text(const Node& literal);

/// Calls `visit` on `node` and then on everything below it.
template <typename Tree, typename Visit>
void walk(Tree& node, const Visit& visit) {
  visit(node);
  for (auto& child : node.children) walk(child, visit);
}

template <typename Predicate>
bool contains(const Node& node, const Predicate& predicate) {
  bool found = false;
  walk(node, [&](const Node& part) { found = found || predicate(part); });
  return found;
}

bool contains_kind(const Node& node, Kind kind);
size_t count_nodes(const Node& node);
/// Equal but for line numbers.
bool same_tree(const Node& a, const Node& b);
bool is_comparison(const std::string& op);
/// A comparison, or a logical operation.
bool is_condition(const Node& node);
bool is_loop(const Node& node);
bool is_scalar_access(const Node& node);
bool is_literal(const Node& node, int64_t value);
bool has_effects(const Node& node);
/// Whether `body` can jump out of the loop whose body it is.
bool leaves_loop(const Node& body);
/// Whether `node` can jump to a label that is not within it.
bool escapes(const Node& node);

/// The access at the root of a place such as `a[i].b[j]`.
const Node& root_of(const Node& place);
VariableSet variables_in(const Node& node);
VariableSet variables_written(const Node& node);
bool intersects(const VariableSet& a, const VariableSet& b);

/// The first loop within `node` that has this iterator of its own. There must be one.
Node& loop_over(Node& node, int64_t iterator);

/// What the step of a `for` loop adds to its own iterator, if that is a constant.
std::optional<int64_t> constant_step(const Node& loop);

}  // namespace warptune::codegen::polyhedral
