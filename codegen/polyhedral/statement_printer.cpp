#include "codegen/polyhedral/statement_printer.hpp"

#include <algorithm>

#include "codegen/polyhedral/names.hpp"
#include "codegen/polyhedral/negations.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::codegen::polyhedral {
namespace {

/// Whether C makes this conversion by itself, given an operand of the target type beside it.
bool is_usual_conversion(const Node& node) {
  return node.kind == Kind::cast && node.value == 0 && node.type.scalar >= Scalar::i32 &&
         node.children[0].type.scalar < node.type.scalar;
}

bool is_classifier(const std::string& function) {
  return function.starts_with("is") || function == "signbit";
}

/// GLSL has few functions for double, and lacks many of C's.
std::string glsl_function(const std::string& name, Scalar type) {
  static const std::map<std::string, std::string> for_all = {
      {"abs", "abs"},     {"fabs", "abs"},       {"ceil", "ceil"},   {"floor", "floor"},
      {"trunc", "trunc"}, {"rint", "roundEven"}, {"sqrt", "sqrt"},   {"fma", "fma"},
      {"fmin", "min"},    {"fmax", "max"},       {"isnan", "isnan"}, {"isinf", "isinf"}};
  static const std::set<std::string> for_float = {"acos", "acosh", "asin", "asinh", "atan", "atanh",
                                                  "cos",  "cosh",  "exp",  "exp2",  "log",  "log2",
                                                  "sin",  "sinh",  "tan",  "tanh"};
  if (for_all.contains(name)) return for_all.at(name);
  if (type == Scalar::f32 && for_float.contains(name)) return name;
  if (type == Scalar::f32 && name == "atan2") return "atan";
  throw InputError("Vulkan's shaders have no {} for {}; use CUDA or OpenCL", name, c_type(type));
}

}  // namespace

std::string type_name(const Type& type, const Dialect& dialect) {
  return type.record == none ? dialect.type(type.scalar) : fmt::format("record_{}", type.record);
}

std::string print_records(const Scop& scop, const Dialect& dialect) {
  std::string text;
  for (size_t i = 0; i < scop.records.size(); ++i) {
    const Record& record = scop.records[i];
    Writer members;
    int64_t offset = 0;
    const auto pad_to = [&](int64_t next) {
      if (next > offset)
        members.line("{} wt_padding{}[{}];", dialect.type(Scalar::u8), offset, next - offset);
      offset = next;
    };
    for (const Member& member : record.members) {
      pad_to(member.offset);
      std::string declarator = safe_name(member.name);
      int64_t bytes = scop.bytes_of(member.type);
      for (const int64_t extent : member.extents) {
        declarator += fmt::format("[{}]", extent);
        bytes *= extent;
      }
      members.line("{} {};", type_name(member.type, dialect), declarator);
      offset += bytes;
    }
    pad_to(record.bytes);
    text +=
        comment(record.spelling) +
        dialect.structure(type_name({Scalar::u8, static_cast<int64_t>(i)}, dialect), members.str());
  }
  return text;
}

CText StatementPrinter::converted(const CText& text, Scalar type) const {
  return dialect_.cast(dialect_.type(type), text);
}

CText StatementPrinter::hidden(const CText& value) const {
  return converted(c_binary(value, "+", {"wt_zero()"}), Scalar::i32);
}

CText StatementPrinter::iterator_value(const Expr& value, Scalar type) const {
  if (hides_negations_ && type == Scalar::i32 && may_negate(value)) return hidden(to_c(value));
  return explicit_ && type != Scalar::i32 ? converted(to_c(value), type) : to_c(value);
}

CText StatementPrinter::subscript(const Node& node) const {
  const bool outside = std::exchange(hides_negations_, hides_negations_ && orders_integers(node));
  const CText text = expression(node);
  hides_negations_ = outside;
  return explicit_ && node.type.scalar != Scalar::i32 ? converted(text, Scalar::i32) : text;
}

CText StatementPrinter::literal(const Node& node) const {
  std::string text = literal_text(node);
  if (explicit_ && node.type.scalar == Scalar::f64)
    text = text.starts_with('(') ? "double" + text : text + "lf";
  const CText plain{text, text.starts_with('-') ? prefix_level : postfix_level};
  return explicit_ && node.type.scalar < Scalar::i32 ? converted(plain, node.type.scalar) : plain;
}

CText StatementPrinter::access(const Node& node) const {
  const auto subscripts =
      map_to_vector(node.children, [&](const Node& part) { return subscript(part); });
  if (std::optional<CText> text = locate_(node, subscripts)) return *text;
  CText text{nest_.variable(node.value).name};
  // Sizes arrive as `index_t`.
  if (std::ranges::count(nest_.sizes, node.value) > 0) return converted(text, node.type.scalar);
  for (const CText& index : subscripts) text.text += "[" + index.text + "]";
  return text;
}

CText StatementPrinter::operand(const Node& node, const Node& other) const {
  const bool implied =
      !explicit_ && is_usual_conversion(node) &&
      (node.type.scalar == Scalar::i32 || (other.type == node.type && !is_usual_conversion(other)));
  return expression(implied ? node.children[0] : node);
}

/// OpenCL wants an integer where C takes any scalar, and GLSL a truth value.
CText StatementPrinter::condition(const Node& node) const {
  if (is_condition(node)) return test(node);
  return explicit_ || is_real(node.type.scalar) ? c_binary(expression(node), "!=", {"0"})
                                                : expression(node);
}

CText StatementPrinter::test(const Node& node) const {
  const Node& a = node.children.front();
  const Node& b = node.children.back();
  if (node.kind == Kind::unary) return c_prefix("!", condition(a));
  if (node.text == "&&" || node.text == "||")
    return c_binary(condition(a), node.text, condition(b));
  return c_binary(operand(a, b), node.text, operand(b, a));
}

/// CUDA and GLSL have no pragma against fusing, but never fuse these functions.
std::optional<CText> StatementPrinter::unfused_product(const CText& a, const CText& b,
                                                       Scalar type) const {
  if (!strict_ || (dialect_.language() != Language::cuda && !explicit_) || !is_real(type))
    return std::nullopt;
  const std::string name = type == Scalar::f32 ? "fmul" : "dmul";
  return CText{fmt::format("{}({}, {})", explicit_ ? "wt_" + name : "__" + name + "_rn",
                           a.at(assignment_level), b.at(assignment_level))};
}

CText StatementPrinter::arithmetic(const CText& a, const std::string& op, const CText& b,
                                   Scalar type) const {
  if (const auto product = op == "*" ? unfused_product(a, b, type) : std::nullopt) return *product;
  if (op != "%" || !explicit_ || is_unsigned(type)) return c_binary(a, op, b);
  return {fmt::format("wt_remainder({}, {})", a.at(assignment_level), b.at(assignment_level))};
}

CText StatementPrinter::binary(const Node& node) const {
  const Node& a = node.children[0];
  const Node& b = node.children[1];
  if (scaled_.contains(&a) || scaled_.contains(&b)) return expression(scaled_.contains(&a) ? a : b);
  if (node.text == "<<" || node.text == ">>" || node.text == ",")
    return c_binary(expression(a), node.text, expression(b));
  return arithmetic(operand(a, b), node.text, operand(b, a), node.type.scalar);
}

CText StatementPrinter::assignment(const Node& node) const {
  const Node& place = node.children[0];
  const Node& value = node.children[1];
  const std::string& op = node.text;
  const CText target = expression(place);
  const auto assign = [&](const std::string& with, const CText& source) {
    return CText{fmt::format("{} {}= {}", target.text, with, source.at(assignment_level)),
                 assignment_level};
  };
  const bool is_implied = !explicit_ && value.kind == Kind::cast && value.value == 0 &&
                          !(hides_negations_ && may_negate(value));
  if (op.empty()) return assign("", expression(is_implied ? value.children[0] : value));
  const Scalar own = place.type.scalar;
  const Scalar computed = op == "<<" || op == ">>" ? std::max(own, Scalar::i32) : value.type.scalar;
  const bool unfused = op == "*" && unfused_product(target, target, computed);
  const bool must_expand = explicit_ && (computed != own || op == "%");
  if (must_expand && has_effects(place)) {
    throw InputError(
        "line {}: cannot offload this compound assignment to Vulkan; move the ++ or -- out of it",
        node.line);
  }
  const bool hides = hides_negations_ && !is_real(computed) && may_negate(node);
  if ((!must_expand && !unfused && !hides) || has_effects(place))
    return assign(op, operand(value, place));
  const CText result = arithmetic(computed == own ? target : converted(target, computed), op,
                                  expression(value), computed);
  if (hides) return assign("", hidden(result));
  return assign("", computed == own ? result : converted(result, own));
}

/// C picks a function by its name, and the devices by the types of the arguments.
CText StatementPrinter::call(const Node& node) const {
  const Scalar type = node.children.at(0).type.scalar;
  std::string name = explicit_ ? glsl_function(node.text, type) : node.text;
  if (dialect_.language() == Language::c && name == "abs") name = "llabs";
  if (dialect_.language() == Language::c && type == Scalar::f32 && !is_classifier(name))
    name += "f";
  const auto arguments = map_to_vector(node.children, [&](const Node& argument) {
    const CText text = expression(argument);
    return (is_real(argument.type.scalar) ? text : converted(text, argument.type.scalar))
        .at(assignment_level);
  });
  const CText text{fmt::format("{}({})", name, join(arguments))};
  return is_real(node.type.scalar) ? text : converted(text, node.type.scalar);
}

CText StatementPrinter::expression(const Node& node) const {
  const bool hides = hides_negations_ && node.kind != Kind::assign && may_negate(node);
  return hides ? hidden(operation(node)) : operation(node);
}

CText StatementPrinter::operation(const Node& node) const {
  const std::vector<Node>& parts = node.children;
  if (is_condition(node)) return explicit_ ? converted(test(node), Scalar::i32) : test(node);
  switch (node.kind) {
    case Kind::integer:
    case Kind::real: return literal(node);
    case Kind::access: return access(node);
    case Kind::member: return {expression(parts[0]).at(postfix_level) + "." + safe_name(node.text)};
    case Kind::element:
      return {
          fmt::format("{}[{}]", expression(parts[0]).at(postfix_level), subscript(parts[1]).text)};
    case Kind::unary: return c_prefix(node.text, expression(parts[0]));
    case Kind::binary: return binary(node);
    case Kind::assign: return assignment(node);
    case Kind::increment:
      return node.value == 1 ? CText{expression(parts[0]).at(postfix_level) + node.text}
                             : c_prefix(node.text, expression(parts[0]));
    case Kind::select:
      return c_select(condition(parts[0]), expression(parts[1]), expression(parts[2]));
    case Kind::cast: return converted(expression(parts[0]), node.type.scalar);
    case Kind::call: return call(node);
    default: return {""};
  }
}

void StatementPrinter::declare(int64_t variable, Writer& out) const {
  const Variable& local = nest_.variable(variable);
  std::string declarator = local.name;
  for (const Node& extent : local.extents) {
    declarator += fmt::format("[{}]", extent.kind == Kind::integer ? std::to_string(extent.value)
                                                                   : expression(extent).text);
  }
  out.line("{} {};", type_name(local.type, dialect_), declarator);
}

void StatementPrinter::print_loop_body(const Node& body, Writer& out) {
  ++breakable_;
  print_body(body, out);
  --breakable_;
}

void StatementPrinter::print_for(const Node& loop, Writer& out) {
  const std::vector<Node>& parts = loop.children;
  const std::string type =
      loop.value == none ? "" : type_name(nest_.variable(loop.value).type, dialect_) + " ";
  out.block(fmt::format("for ({}{}; {}; {})", type, expression(parts[0]).text,
                        condition(parts[1]).text, expression(parts[2]).text),
            [&] { print_loop_body(parts[3], out); });
}

void StatementPrinter::print_label(const Node& label, Writer& out) {
  labels_[label.value] = breakable_;
  out.block("", [&] {
    out.line("int done{} = 0;", label.value);
    print_body(label.children[0], out);
  });
  labels_.erase(label.value);
}

void StatementPrinter::print_body(const Node& statement, Writer& out) {
  if (statement.kind != Kind::block) return print(statement, out);
  // Declarations come first, so that no case label passes one.
  for (const Node& part : statement.children) {
    if (part.kind == Kind::declare) declare(part.value, out);
  }
  int guards = 0;
  for (const Node& part : statement.children) {
    print(part, out);
    for (const auto& [label, breakable] : labels_) {
      const auto jumps = [&, target = label](const Node& node) {
        return node.kind == Kind::leave && node.value == target;
      };
      if (!contains(part, jumps)) continue;
      if (breakable < breakable_) {
        out.line("if (done{} != 0) break;", label);
      } else if (&part != &statement.children.back()) {
        out.open(fmt::format("if (done{} == 0)", label));
        ++guards;
      }
    }
  }
  for (; guards > 0; --guards) out.close();
}

void StatementPrinter::print(const Node& statement, Writer& out) {
  const std::vector<Node>& parts = statement.children;
  const auto tested = [&](std::string_view keyword) {
    return fmt::format("{} ({})", keyword, condition(parts[0]).text);
  };
  switch (statement.kind) {
    case Kind::empty:
    case Kind::declare:
    case Kind::assume: return;
    case Kind::block: return out.block("", [&] { print_body(statement, out); });
    case Kind::for_: return print_for(statement, out);
    case Kind::while_: return out.block(tested("while"), [&] { print_loop_body(parts[1], out); });
    case Kind::switch_:
      return out.block(fmt::format("switch ({})", expression(parts[0]).text),
                       [&] { print_loop_body(parts[1], out); });
    case Kind::do_:
      out.open("do");
      print_loop_body(parts[1], out);
      return out.close(" " + tested("while") + ";");
    case Kind::if_:
      return out.block(tested("if"), [&] {
        print_body(parts[1], out);
        if (parts[2].children.empty()) return;
        out.otherwise();
        print_body(parts[2], out);
      });
    case Kind::case_: return out.line("case {}:;", expression(parts[0]).text);
    case Kind::default_: return out.text("default:;");
    case Kind::break_: return out.text("break;");
    case Kind::label: return print_label(statement, out);
    case Kind::leave: return out.line("done{} = 1;", statement.value);
    default: break;
  }
  const CText text = expression(statement);
  out.line("{};", has_effects(statement) || explicit_ ? text.text : c_prefix("(void)", text).text);
}

}  // namespace warptune::codegen::polyhedral
