// Lowering of arithmetic.

#include "codegen/polyhedral/frontend/lowering.hpp"
#include "codegen/polyhedral/tree.hpp"

namespace warptune::codegen::polyhedral::frontend {
namespace {

Node truth_of(Node operand) {
  return make_binary("!=", std::move(operand), make_integer(0), Scalar::i32);
}

}  // namespace

Node Lowering::value(Cursor expression) {
  const Descent descent(*this, expression);
  if (std::optional<Node> constant = constant_value(expression)) return *constant;
  switch (expression.kind) {
    case CXCursor_ParenExpr: return value(operands_of(expression).at(0));
    case CXCursor_UnexposedExpr:
    case CXCursor_CStyleCastExpr: return cast(expression);
    case CXCursor_UnaryOperator: return unary(expression);
    case CXCursor_BinaryOperator:
      return operator_of(expression) == "=" ? assignment(expression) : binary(expression);
    case CXCursor_CompoundAssignOperator: return assignment(expression);
    case CXCursor_ConditionalOperator: return conditional(expression);
    case CXCursor_CallExpr: return call(expression);
    case CXCursor_CompoundLiteralExpr: {
      const Node literal =
          temporary("literal", types_.element_type(type_of(expression), expression));
      initialise(literal, type_of(expression), operands_of(expression).back());
      return literal;
    }
    default: break;
  }
  Node result = place(expression);
  if (is_array(type_of(expression))) refuse(expression, "an array used as a value", "index it");
  return result;
}

Node Lowering::cast(Cursor expression) {
  const Cursors operands = operands_of(expression);
  const bool spelled = expression.kind == CXCursor_CStyleCastExpr;
  if (operands.empty() || (!spelled && operands.size() != 1)) {
    refuse(expression, "this extension of C", "write it in standard C");
  }
  Node operand = value(operands.back());
  const CXType target = type_of(expression);
  if (target.kind == CXType_Void || target.kind == CXType_Record) return operand;
  const Type type = types_.element_type(target, expression);
  if (operand.type == type) return operand;
  // Devices store a bool as a byte, which would not make 2 into 1.
  if (type.scalar == Scalar::boolean) operand = truth_of(operand);
  return {Kind::cast, type, {std::move(operand)}, "", spelled ? 1 : 0};
}

Node Lowering::unary(Cursor expression) {
  const std::string op = operator_of(expression);
  const Cursor operand = operands_of(expression).at(0);
  if (op == "*") return place(expression);
  if (op == "__extension__") return value(operand);
  if (op == "++" || op == "--") {
    const CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(expression);
    Node target = place(operand);
    const Type type = target.type;
    if (type.scalar == Scalar::boolean)
      refuse(expression, op + " on a bool", "assign true or false");
    return {Kind::increment,
            type,
            {std::move(target)},
            op,
            kind == CXUnaryOperator_PostInc || kind == CXUnaryOperator_PostDec ? 1 : 0};
  }
  if (op != "-" && op != "+" && op != "!" && op != "~") {
    refuse(expression, "the operator " + op + " here", "use plain arithmetic on array elements");
  }
  return {Kind::unary, types_.element_type(type_of(expression), expression), {value(operand)}, op};
}

/// Where an arm needs statements of its own, they must run only if that arm is taken.
Node Lowering::choose(Node condition, const std::function<Node()>& then,
                      const std::function<Node()>& otherwise) {
  std::array<Node, 2> values;
  std::array<Statements, 2> arms = {capture([&] { values[0] = then(); }),
                                    capture([&] { values[1] = otherwise(); })};
  const Type type = values[0].type;
  if (arms[0].empty() && arms[1].empty()) {
    return {Kind::select, type, {std::move(condition), values[0], values[1]}};
  }
  Node result = temporary("chosen", type);
  for (size_t i = 0; i < arms.size(); ++i)
    arms.at(i).push_back(make_assign(result, values.at(i), line_));
  emit(make_if(std::move(condition), make_block(arms[0]), make_block(arms[1]), line_));
  return result;
}

Node Lowering::conditional(Cursor expression) {
  const Cursors operands = operands_of(expression);
  types_.element_type(type_of(expression), expression);
  return choose(
      value(operands[0]), [&] { return value(operands[1]); }, [&] { return value(operands[2]); });
}

Node Lowering::binary(Cursor expression) {
  const std::string op = operator_of(expression);
  const Cursors operands = operands_of(expression);
  Node left = value(operands[0]);
  Node right;
  const Statements needed = capture([&] { right = value(operands[1]); });
  const auto after_needed = [&] {
    for (const Node& step : needed) emit(step);
    return right;
  };
  if (op == ",") {
    if (left.kind != Kind::empty && right.kind != Kind::empty && needed.empty()) {
      const Type type = right.type;
      return {Kind::binary, type, {std::move(left), std::move(right)}, op};
    }
    emit(left);
    return after_needed();
  }
  if ((op == "&&" || op == "||") && !needed.empty()) {
    const std::function<Node()> rest = [&] { return truth_of(after_needed()); };
    const std::function<Node()> decided = [&] { return make_integer(op == "||" ? 1 : 0); };
    return op == "&&" ? choose(left, rest, decided) : choose(left, decided, rest);
  }
  return make_binary(op, std::move(left), after_needed(),
                     types_.element_type(type_of(expression), expression).scalar);
}

Node Lowering::assignment(Cursor expression) {
  const Cursors operands = operands_of(expression);
  Node target = place(operands[0]);
  Node source = value(operands[1]);
  std::string op = operator_of(expression);
  op.pop_back();
  if (!op.empty() && target.type == Type{Scalar::boolean}) {
    if (has_effects(target))
      refuse(expression, "this update of a bool", "move the ++ or -- out of it");
    const Scalar type = source.type.scalar;
    source = make_cast(
        truth_of(make_binary(std::exchange(op, ""), make_cast(target, type), source, type)),
        Scalar::boolean);
  }
  Node result = make_assign(std::move(target), std::move(source), line_);
  result.text = op;
  return result;
}

}  // namespace warptune::codegen::polyhedral::frontend
