#include "codegen/polyhedral/negations.hpp"

namespace warptune::codegen::polyhedral {
namespace {

bool is_natural_number(const Node& node) { return node.kind == Kind::integer && node.value >= 0; }

/// Whether a compiler may find the operand to be -1. It cannot know an array's element.
bool may_be_minus_one(const Node& operand) {
  return !is_natural_number(operand) && !contains(operand, [](const Node& part) {
    return part.kind == Kind::access && !part.children.empty();
  });
}

bool flips_sign(const std::string& op, const Node& a, const Node& b) {
  if (op == "-") return b.kind != Kind::integer;
  if (op == "/") return may_be_minus_one(b);
  if (op != "*" && op != "^") return false;
  if (is_natural_number(a) || is_natural_number(b) || same_tree(a, b)) return false;
  return may_be_minus_one(a) || may_be_minus_one(b);
}

}  // namespace

bool orders_integers(const Node& code) {
  return contains(code, [](const Node& node) {
    if (node.kind != Kind::binary || !is_comparison(node.text)) return false;
    const Scalar type = node.children[0].type.scalar;
    return node.text != "==" && node.text != "!=" && !is_real(type) && !is_unsigned(type);
  });
}

bool may_negate(const Node& operation) {
  if (operation.type.scalar != Scalar::i32 || operation.children.empty()) return false;
  // A constant must stay one, for a `case` or an extent.
  if (!contains_kind(operation, Kind::access)) return false;
  const Node& first = operation.children.front();
  switch (operation.kind) {
    case Kind::unary: return operation.text == "-" || operation.text == "~";
    case Kind::binary:
    case Kind::assign: return flips_sign(operation.text, first, operation.children.back());
    // A compiler narrows the arithmetic of a wider or unsigned operand, negations too.
    case Kind::cast: return first.type.is_integer() && first.type.scalar > Scalar::i32;
    default: return false;
  }
}

bool may_negate(const Expr& index) {
  const std::vector<Expr>& operands = index.operands();
  const auto is_negative = [](const Expr& factor) { return factor.constant().value_or(0) < 0; };
  return index.op() == Op::negate || (index.op() == Op::subtract && !operands[1].constant()) ||
         (index.op() == Op::multiply && std::ranges::any_of(operands, is_negative)) ||
         std::ranges::any_of(operands, [](const Expr& part) { return may_negate(part); });
}

}  // namespace warptune::codegen::polyhedral
