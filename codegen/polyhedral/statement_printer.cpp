#include "codegen/polyhedral/statement_printer.hpp"

#include <algorithm>

#include "codegen/polyhedral/names.hpp"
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

}  // namespace

std::string type_name(const Type& type, const Dialect& dialect) {
  return type.record == none ? dialect.type(type.scalar) : fmt::format("record_{}", type.record);
}

std::string print_records(const Scop& scop, const Dialect& dialect) {
  Writer out;
  for (size_t i = 0; i < scop.records.size(); ++i) {
    const Record& record = scop.records[i];
    int64_t offset = 0;
    const auto pad_to = [&](int64_t next) {
      if (next > offset) out.line("char wt_padding{}[{}];", offset, next - offset);
      offset = next;
    };
    out.text(comment(record.spelling));
    out.open("typedef struct");
    for (const Member& member : record.members) {
      pad_to(member.offset);
      std::string declarator = safe_name(member.name);
      int64_t bytes = scop.bytes_of(member.type);
      for (const int64_t extent : member.extents) {
        declarator += fmt::format("[{}]", extent);
        bytes *= extent;
      }
      out.line("{} {};", type_name(member.type, dialect), declarator);
      offset += bytes;
    }
    pad_to(record.bytes);
    out.close(fmt::format(" {};", type_name({Scalar::u8, static_cast<int64_t>(i)}, dialect)));
  }
  return out.str();
}

CText StatementPrinter::converted(const CText& text, Scalar type) const {
  return c_prefix("(" + dialect_.type(type) + ")", text);
}

CText StatementPrinter::access(const Node& node) const {
  const auto subscripts =
      map_to_vector(node.children, [&](const Node& part) { return expression(part); });
  if (std::optional<CText> text = locate_(node, subscripts)) return *text;
  CText text{nest_.variable(node.value).name};
  // Sizes arrive as `index_t`.
  if (std::ranges::count(nest_.sizes, node.value) > 0) return converted(text, node.type.scalar);
  for (const CText& subscript : subscripts) text.text += "[" + subscript.text + "]";
  return text;
}

CText StatementPrinter::operand(const Node& node, const Node& other) const {
  const bool implied =
      is_usual_conversion(node) &&
      (node.type.scalar == Scalar::i32 || (other.type == node.type && !is_usual_conversion(other)));
  return expression(implied ? node.children[0] : node);
}

/// OpenCL wants an integer where C takes any scalar.
CText StatementPrinter::condition(const Node& node) const {
  return is_real(node.type.scalar) ? c_binary(expression(node), "!=", {"0"}) : expression(node);
}

/// CUDA has no pragma against fusing, but never fuses these functions.
std::optional<CText> StatementPrinter::unfused_product(const CText& a, const CText& b,
                                                       Scalar type) const {
  if (!strict_ || dialect_.language() != Language::cuda || !is_real(type)) return std::nullopt;
  return CText{fmt::format("__{}mul_rn({}, {})", type == Scalar::f32 ? 'f' : 'd',
                           a.at(assignment_level), b.at(assignment_level))};
}

CText StatementPrinter::binary(const Node& node) const {
  const Node& a = node.children[0];
  const Node& b = node.children[1];
  if (node.text == "<<" || node.text == ">>" || node.text == "&&" || node.text == "||" ||
      node.text == ",") {
    return c_binary(expression(a), node.text, expression(b));
  }
  const CText left = operand(a, b);
  const CText right = operand(b, a);
  const auto product =
      node.text == "*" ? unfused_product(left, right, node.type.scalar) : std::nullopt;
  return product ? *product : c_binary(left, node.text, right);
}

CText StatementPrinter::assignment(const Node& node) const {
  const Node& place = node.children[0];
  const Node& value = node.children[1];
  const CText target = expression(place);
  const bool converts = node.text.empty() && value.kind == Kind::cast && value.value == 0;
  CText source = converts ? expression(value.children[0]) : operand(value, place);
  std::string op = node.text;
  const auto product = op == "*" && !has_effects(place)
                           ? unfused_product(target, source, value.type.scalar)
                           : std::nullopt;
  if (product) {
    source = *product;
    op = "";
  }
  return {fmt::format("{} {}= {}", target.text, op, source.at(assignment_level)), assignment_level};
}

/// C picks a function by its name, and the devices by the types of the arguments.
CText StatementPrinter::call(const Node& node) const {
  const Scalar type = node.children.at(0).type.scalar;
  std::string name = node.text;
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
  const std::vector<Node>& parts = node.children;
  switch (node.kind) {
    case Kind::integer:
    case Kind::real: {
      const std::string text = literal_text(node);
      return {text, text.starts_with('-') ? prefix_level : postfix_level};
    }
    case Kind::access: return access(node);
    case Kind::member: return {expression(parts[0]).at(postfix_level) + "." + safe_name(node.text)};
    case Kind::element:
      return {
          fmt::format("{}[{}]", expression(parts[0]).at(postfix_level), expression(parts[1]).text)};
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

void StatementPrinter::print_for(const Node& loop, Writer& out) {
  const std::vector<Node>& parts = loop.children;
  const std::string type =
      loop.value == none ? "" : type_name(nest_.variable(loop.value).type, dialect_) + " ";
  out.block(fmt::format("for ({}{}; {}; {})", type, expression(parts[0]).text,
                        expression(parts[1]).text, expression(parts[2]).text),
            [&] { print_body(parts[3], out); });
}

void StatementPrinter::print_body(const Node& statement, Writer& out) {
  if (statement.kind != Kind::block) return print(statement, out);
  // Declarations come first, so that no jump passes one.
  for (const Node& part : statement.children) {
    if (part.kind == Kind::declare) declare(part.value, out);
  }
  for (const Node& part : statement.children) print(part, out);
}

void StatementPrinter::print(const Node& statement, Writer& out) {
  const std::vector<Node>& parts = statement.children;
  const auto headed = [&](std::string_view keyword) {
    return fmt::format("{} ({})", keyword, expression(parts[0]).text);
  };
  switch (statement.kind) {
    case Kind::empty:
    case Kind::declare:
    case Kind::assume: return;
    case Kind::block: return out.block("", [&] { print_body(statement, out); });
    case Kind::for_: return print_for(statement, out);
    case Kind::while_: return out.block(headed("while"), [&] { print_body(parts[1], out); });
    case Kind::switch_: return out.block(headed("switch"), [&] { print_body(parts[1], out); });
    case Kind::do_:
      out.open("do");
      print_body(parts[1], out);
      return out.close(" " + headed("while") + ";");
    case Kind::if_:
      return out.block(headed("if"), [&] {
        print_body(parts[1], out);
        if (parts[2].children.empty()) return;
        out.otherwise();
        print_body(parts[2], out);
      });
    case Kind::case_: return out.line("case {}:;", expression(parts[0]).text);
    case Kind::default_: return out.text("default:;");
    case Kind::break_: return out.text("break;");
    case Kind::label: {
      const int label = labels_[statement.value] = labels_made_++;
      print(parts[0], out);
      return out.line("done{}:;", label);
    }
    case Kind::leave: return out.line("goto done{};", labels_.at(statement.value));
    default:
      out.line("{}{};", has_effects(statement) ? "" : "(void)",
               expression(statement).at(has_effects(statement) ? comma_level : prefix_level));
  }
}

}  // namespace warptune::codegen::polyhedral
