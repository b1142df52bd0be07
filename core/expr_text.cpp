// Prints expressions, as Python.

#include <algorithm>

#include "core/error.hpp"
#include "core/expr_syntax.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

using namespace syntax;

std::string print_literal(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    return "'" + replace_all(replace_all(*text, "\\", "\\\\"), "'", "\\'") + "'";
  }
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("{:#}", *real);
  if (std::get<int64_t>(value) == INT64_MIN) return fmt::format("({} - 1)", INT64_MIN + 1);
  return to_text(value);
}

/// Parenthesises `expr` if it binds less tightly than `context`.
std::string print(const Expr& expr, int context) {
  const std::vector<Expr>& operands = expr.operands();
  const auto at = [&](int level, const std::string& text) {
    return level < context ? "(" + text + ")" : text;
  };
  switch (expr.op()) {
    case Op::literal: {
      const std::string text = print_literal(expr.value());
      return text.starts_with('-') ? at(sign_level, text) : text;
    }
    case Op::name: return to_text(expr.value());
    case Op::negate: return at(sign_level, "-" + print(operands[0], sign_level));
    case Op::logical_not: return at(not_level, "not " + print(operands[0], not_level));
    case Op::select:
      return at(0, fmt::format("{} if {} else {}", print(operands[1], 1), print(operands[0], 1),
                               print(operands[2], 0)));
    default: break;
  }
  const Operator& found = *std::ranges::find(operators, expr.op(), &Operator::op);
  if (found.level == call_level) {
    return fmt::format("{}({})", found.spelling,
                       join(map_to_vector(operands, std::mem_fn(&Expr::text))));
  }
  if (found.level == power_level) {
    return at(power_level,
              print(operands[0], power_level + 1) + " ** " + print(operands[1], sign_level));
  }
  const int left = found.level + (found.level == comparison_level ? 1 : 0);
  return at(found.level, fmt::format("{} {} {}", print(operands[0], left), found.spelling,
                                     print(operands[1], found.level + 1)));
}

}  // namespace

std::string Expr::text() const { return print(*this, 0); }

}  // namespace warptune
