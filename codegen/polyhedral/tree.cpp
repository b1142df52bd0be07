#include "codegen/polyhedral/tree.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warptune::codegen::polyhedral {
namespace {

bool writes(const Node& node) { return node.kind == Kind::assign || node.kind == Kind::increment; }

bool has_own_break(const Node& node) {
  if (is_loop(node) || node.kind == Kind::switch_) return false;
  return node.kind == Kind::break_ || std::ranges::any_of(node.children, has_own_break);
}

const Node& without_casts(const Node& node) {
  return node.kind == Kind::cast && node.value == 0 && node.children[0].type.is_integer()
             ? without_casts(node.children[0])
             : node;
}

std::optional<int64_t> signed_amount(const std::string& op, const Node& amount) {
  constexpr int64_t largest = 1 << 24;
  if (amount.kind != Kind::integer || amount.value > largest || amount.value < -largest ||
      amount.value == 0 || (op != "+" && op != "-")) {
    return std::nullopt;
  }
  return op == "+" ? amount.value : -amount.value;
}

}  // namespace

Node make_integer(int64_t value, Scalar type) { return {Kind::integer, {type}, {}, "", value}; }

Node make_access(int64_t variable, const Type& type) {
  return {Kind::access, type, {}, "", variable};
}

Node make_binary(std::string op, Node a, Node b, Scalar type) {
  return {Kind::binary, {type}, {std::move(a), std::move(b)}, std::move(op)};
}

Node make_assign(Node place, Node value, int64_t line) {
  const Type type = place.type;
  return {Kind::assign, type, {std::move(place), std::move(value)}, "", 0, line};
}

Node make_block(std::vector<Node> statements, int64_t line) {
  return {Kind::block, {}, std::move(statements), "", 0, line};
}

Node make_if(Node condition, Node then, Node otherwise, int64_t line) {
  return {Kind::if_, {}, {std::move(condition), std::move(then), std::move(otherwise)},
          "",        0,  line};
}

Node make_for(const Node& counter, Node first, Node condition, int64_t step, Node body,
              int64_t line) {
  Node advance = make_assign(counter, make_integer(step, counter.type.scalar), line);
  advance.text = "+";
  return {Kind::for_,
          {},
          {make_assign(counter, std::move(first), line), std::move(condition), advance,
           std::move(body)},
          "",
          counter.value,
          line};
}

Node make_cast(Node operand, Scalar type) {
  if (operand.type == Type{type}) return operand;
  return {Kind::cast, {type}, {std::move(operand)}};
}

std::string literal_text(const Node& literal) {
  const Scalar type = literal.type.scalar;
  if (literal.kind == Kind::real) {
    const char* suffix = type == Scalar::f32 ? "f" : "";
    if (literal.text == "nan") return fmt::format("(0.0{0} / 0.0{0})", suffix);
    if (literal.text.ends_with("inf")) {
      return fmt::format("({1}1.0{0} / 0.0{0})", suffix, literal.text == "inf" ? "" : "-");
    }
    return literal.text + (literal.text.find_first_of(".e") == std::string::npos ? ".0" : "") +
           suffix;
  }
  if (type == Scalar::u64) return fmt::format("{}UL", static_cast<uint64_t>(literal.value));
  if (type == Scalar::u32) return fmt::format("{}U", literal.value);
  const char* suffix = type == Scalar::i64 ? "L" : "";
  // The least integer has no positive counterpart to negate.
  if (literal.value == (type == Scalar::i64 ? INT64_MIN : INT32_MIN)) {
    return fmt::format("({}{} - 1)", literal.value + 1, suffix);
  }
  return fmt::format("{}{}", literal.value, suffix);
}

bool contains_kind(const Node& node, Kind kind) {
  return contains(node, [&](const Node& part) { return part.kind == kind; });
}

size_t count_nodes(const Node& node) {
  size_t count = 0;
  walk(node, [&](const Node&) { ++count; });
  return count;
}

bool same_tree(const Node& a, const Node& b) {
  return a.kind == b.kind && a.type == b.type && a.text == b.text && a.value == b.value &&
         std::ranges::equal(a.children, b.children, same_tree);
}

bool is_comparison(const std::string& op) {
  return op == "<" || op == "<=" || op == ">" || op == ">=" || op == "==" || op == "!=";
}

bool is_condition(const Node& node) {
  return (node.kind == Kind::unary && node.text == "!") ||
         (node.kind == Kind::binary &&
          (is_comparison(node.text) || node.text == "&&" || node.text == "||"));
}

bool is_loop(const Node& node) {
  return node.kind == Kind::for_ || node.kind == Kind::while_ || node.kind == Kind::do_;
}

bool is_scalar_access(const Node& node) {
  return node.kind == Kind::access && node.children.empty();
}

bool is_literal(const Node& node, int64_t value) {
  return node.kind == Kind::integer && node.value == value;
}

bool has_effects(const Node& node) { return contains(node, writes); }

bool escapes(const Node& node) {
  std::set<int64_t> labels;
  return contains(node, [&](const Node& part) {
    if (part.kind == Kind::label) labels.insert(part.value);
    return part.kind == Kind::leave && !labels.contains(part.value);
  });
}

bool leaves_loop(const Node& body) { return has_own_break(body) || escapes(body); }

const Node& root_of(const Node& place) {
  return place.kind == Kind::member || place.kind == Kind::element ? root_of(place.children[0])
                                                                   : place;
}

VariableSet variables_in(const Node& node) {
  VariableSet found;
  walk(node, [&](const Node& part) {
    if (part.kind == Kind::access) found.insert(part.value);
  });
  return found;
}

VariableSet variables_written(const Node& node) {
  VariableSet found;
  walk(node, [&](const Node& part) {
    if (writes(part)) found.insert(root_of(part.children[0]).value);
  });
  return found;
}

bool intersects(const VariableSet& a, const VariableSet& b) {
  return std::ranges::any_of(a, [&](int64_t variable) { return b.contains(variable); });
}

Node& loop_over(Node& node, int64_t iterator) {
  const auto is_wanted = [&](const Node& part) {
    return part.kind == Kind::for_ && part.value == iterator;
  };
  if (is_wanted(node)) return node;
  return loop_over(
      *std::ranges::find_if(node.children,
                            [&](const Node& child) { return contains(child, is_wanted); }),
      iterator);
}

std::optional<int64_t> constant_step(const Node& loop) {
  const Node& step = loop.children[2];
  const auto is_iterator = [&](const Node& node) {
    return is_scalar_access(without_casts(node)) && without_casts(node).value == loop.value;
  };
  if (!writes(step) || !is_iterator(step.children[0])) return std::nullopt;
  if (step.kind == Kind::increment) return step.text == "++" ? 1 : -1;
  if (!step.text.empty()) return signed_amount(step.text, step.children[1]);
  const Node& sum = without_casts(step.children[1]);
  if (sum.kind != Kind::binary) return std::nullopt;
  if (is_iterator(sum.children[0])) return signed_amount(sum.text, sum.children[1]);
  if (sum.text == "+" && is_iterator(sum.children[1])) return signed_amount("+", sum.children[0]);
  return std::nullopt;
}

}  // namespace warptune::codegen::polyhedral
