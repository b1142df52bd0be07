#include "codegen/c_expr.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace warptune::codegen {

std::string CText::at(Precedence context) const {
  return level < context ? "(" + text + ")" : text;
}

CText c_binary(const CText& a, std::string_view op, const CText& b) {
  static const std::map<std::string_view, Precedence> levels = {
      {",", comma_level},    {"||", or_level},       {"&&", and_level},      {"|", bit_or_level},
      {"^", bit_xor_level},  {"&", bit_and_level},   {"==", equality_level}, {"!=", equality_level},
      {"<", relation_level}, {"<=", relation_level}, {">", relation_level},  {">=", relation_level},
      {"<<", shift_level},   {">>", shift_level},    {"+", sum_level},       {"-", sum_level},
      {"*", product_level},  {"/", product_level},   {"%", product_level}};
  const Precedence level = levels.at(op);
  // Where readers and compilers doubt the order, add the parentheses that they ask for.
  Precedence right = static_cast<Precedence>(level + 1);
  if (level == or_level) right = bit_or_level;
  if (level == equality_level) right = shift_level;
  if ((level >= bit_or_level && level <= bit_and_level) || level == shift_level) {
    right = product_level;
  }
  const bool chains = a.level == level && level != equality_level && level != relation_level;
  return {fmt::format("{} {} {}", chains ? a.text : a.at(right), op, b.at(right)), level};
}

CText c_prefix(std::string_view op, const CText& operand) {
  const bool merges = operand.text.starts_with('-') || operand.text.starts_with('+');
  return {std::string(op) + (merges ? "(" + operand.text + ")" : operand.at(prefix_level)),
          prefix_level};
}

CText c_select(const CText& condition, const CText& then, const CText& otherwise) {
  return {fmt::format("{} ? {} : {}", condition.at(or_level), then.at(or_level),
                      otherwise.at(conditional_level)),
          conditional_level};
}

CText to_c(const Expr& expr) {
  static const std::map<Op, std::string_view> infixes = {{Op::add, "+"},
                                                         {Op::subtract, "-"},
                                                         {Op::multiply, "*"},
                                                         {Op::quotient, "/"},
                                                         {Op::remainder, "%"},
                                                         {Op::shift_right, ">>"},
                                                         {Op::bit_and, "&"},
                                                         {Op::bit_xor, "^"},
                                                         {Op::bit_or, "|"},
                                                         {Op::less, "<"},
                                                         {Op::less_equal, "<="},
                                                         {Op::greater, ">"},
                                                         {Op::greater_equal, ">="},
                                                         {Op::equal, "=="},
                                                         {Op::not_equal, "!="},
                                                         {Op::logical_and, "&&"},
                                                         {Op::logical_or, "||"}};
  static const std::map<Op, std::string_view> functions = {{Op::min, "index_min"},
                                                           {Op::max, "index_max"},
                                                           {Op::floor_divide, "floor_div"},
                                                           {Op::modulo, "floor_mod"},
                                                           {Op::shift_left, "shift_left"}};
  const std::vector<CText> operands = map_to_vector(expr.operands(), to_c);
  switch (expr.op()) {
    case Op::literal: return {expr.text(), expr.constant() < 0 ? prefix_level : postfix_level};
    case Op::name: return {expr.text()};
    case Op::negate: return c_prefix("-", operands[0]);
    case Op::logical_not: return c_prefix("!", operands[0]);
    case Op::select: return c_select(operands[0], operands[1], operands[2]);
    default: break;
  }
  if (const auto function = functions.find(expr.op()); function != functions.end()) {
    return {fmt::format("{}({}, {})", function->second, operands[0].text, operands[1].text)};
  }
  return c_binary(operands[0], infixes.at(expr.op()), operands[1]);
}

// The sum in `shift_left` gives a constant the type of the other operand.
std::string index_functions(std::string_view head, std::string_view first, std::string_view second,
                            bool hidden) {
  return fmt::format(
      "{0} index_min({1} a, {2} b) {{ return (a < b ? a : b){3}; }}\n"
      "{0} index_max({1} a, {2} b) {{ return (a > b ? a : b){3}; }}\n"
      "{0} floor_div({1} a, {2} b) {{ return a / b - (a % b < 0); }}\n"
      "{0} floor_mod({1} a, {2} b) {{ return a % b + (a % b < 0 ? b : 0); }}\n"
      "{0} shift_left({1} a, {2} b) {{ return (a + 0 * b) << b; }}\n",
      head, first, second, hidden ? " + wt_zero()" : "");
}

std::string host_index_functions() {
  return "typedef long long index_t;\n" +
         index_functions("static inline index_t", "index_t", "index_t", false);
}

}  // namespace warptune::codegen
