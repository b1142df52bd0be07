// The text form of expressions: a printer and a parser that share one table of operators.

#include <algorithm>
#include <array>
#include <cctype>

#include "core/error.hpp"
#include "core/expr.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

constexpr int call_level = 0;
constexpr int not_level = 3;
constexpr int comparison_level = 4;
constexpr int sign_level = 11;

struct Operator {
  Op op;
  std::string_view spelling;
  int level;
};

// A spelling comes before those that are its prefixes.
constexpr auto operators = std::to_array<Operator>({
    {Op::logical_or, "or", 1},
    {Op::logical_and, "and", 2},
    {Op::shift_left, "<<", 8},
    {Op::shift_right, ">>", 8},
    {Op::less_equal, "<=", 4},
    {Op::greater_equal, ">=", 4},
    {Op::less, "<", 4},
    {Op::greater, ">", 4},
    {Op::equal, "==", 4},
    {Op::not_equal, "!=", 4},
    {Op::bit_or, "|", 5},
    {Op::bit_xor, "^", 6},
    {Op::bit_and, "&", 7},
    {Op::add, "+", 9},
    {Op::subtract, "-", 9},
    {Op::multiply, "*", 10},
    {Op::floor_divide, "//", 10},
    {Op::divide, "/", 10},
    {Op::modulo, "%", 10},
    {Op::min, "min", call_level},
    {Op::max, "max", call_level},
    {Op::quotient, "quot", call_level},
    {Op::remainder, "rem", call_level},
});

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
    case Op::literal: return print_literal(expr.value());
    case Op::name: return to_text(expr.value());
    case Op::negate: return "-" + print(operands[0], sign_level);
    case Op::logical_not: return at(not_level, "not " + print(operands[0], not_level));
    case Op::select:
      return at(0, fmt::format("{} if {} else {}", print(operands[1], 1), print(operands[0], 1),
                               print(operands[2], 0)));
    default: break;
  }
  const Operator& found = *std::ranges::find(operators, expr.op(), &Operator::op);
  if (found.level == call_level) {
    return fmt::format("{}({}, {})", found.spelling, print(operands[0], 0), print(operands[1], 0));
  }
  const int left = found.level + (found.level == comparison_level ? 1 : 0);
  return at(found.level, fmt::format("{} {} {}", print(operands[0], left), found.spelling,
                                     print(operands[1], found.level + 1)));
}

bool in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Expr whole() {
    Expr result = conditional();
    if (peek() != '\0' || at_ < text_.size()) fail("an operator");
    return result;
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    throw InputError("in '{:.200}', column {}: expected {}", text_, at_ + 1, expected);
  }

  char current() const { return at_ < text_.size() ? text_[at_] : '\0'; }

  char peek() {
    while (std::isspace(static_cast<unsigned char>(current())) != 0) ++at_;
    return current();
  }

  bool sees(std::string_view token) {
    peek();
    const size_t end = at_ + token.size();
    return text_.substr(at_).starts_with(token) &&
           !(in_word(token.back()) && end < text_.size() && in_word(text_[end]));
  }

  bool accept(std::string_view token) {
    if (!sees(token)) return false;
    at_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(fmt::format("'{}'", token));
  }

  template <typename Parse>
  Expr nested(Parse parse) {
    if (++depth_ > Expr::max_depth) fail(fmt::format("at most {} levels", Expr::max_depth));
    Expr result = parse();
    --depth_;
    return result;
  }

  Expr conditional() {
    return nested([&] {
      Expr then = binary(1);
      if (!accept("if")) return then;
      const Expr condition = binary(1);
      expect("else");
      return select(condition, then, conditional());
    });
  }

  const Operator* accept_infix(int lowest) {
    const auto* found = std::ranges::find_if(operators, [&](const Operator& candidate) {
      return candidate.level != call_level && sees(candidate.spelling);
    });
    if (found == operators.end() || found->level < lowest) return nullptr;
    at_ += found->spelling.size();
    return found;
  }

  Expr binary(int lowest) {
    Expr left = lowest <= not_level && accept("not")
                    ? Expr::apply(Op::logical_not, {nested([&] { return binary(not_level); })})
                    : primary();
    std::optional<Expr> chained;  // The `b` of a preceding `a < b`.
    while (const Operator* infix = accept_infix(lowest)) {
      const Expr right = binary(infix->level + 1);
      const bool comparison = infix->level == comparison_level;
      left = comparison && chained ? both(left, Expr::apply(infix->op, {*chained, right}))
                                   : Expr::apply(infix->op, {left, right});
      chained = comparison ? std::optional(right) : std::nullopt;
    }
    return left;
  }

  Expr primary() {
    if (accept("-")) return Expr::apply(Op::negate, {nested([&] { return primary(); })});
    if (accept("(")) {
      Expr inner = conditional();
      expect(")");
      return inner;
    }
    if (peek() == '\'' || peek() == '"') return quoted();
    if (is_digit(peek()) || peek() == '.') return number();
    const size_t begin = at_;
    while (in_word(current())) ++at_;
    if (at_ == begin) fail("a name, a number or '('");
    const std::string word(text_.substr(begin, at_ - begin));
    if (word == "True" || word == "False") return word == "True";
    return accept("(") ? call(word) : Expr::name(word);
  }

  Expr call(const std::string& function) {
    const auto* found = std::ranges::find(operators, function, &Operator::spelling);
    if (found == operators.end() || found->level != call_level) fail("min, max, quot or rem");
    Expr result = conditional();
    expect(",");
    do {
      result = Expr::apply(found->op, {result, conditional()});
    } while (accept(","));
    expect(")");
    return result;
  }

  Expr number() {
    const size_t begin = at_;
    const auto in_exponent = [&] { return std::tolower(text_[at_ - 1]) == 'e'; };
    while (in_word(current()) || current() == '.' ||
           ((current() == '-' || current() == '+') && in_exponent())) {
      ++at_;
    }
    Value value = parse_value(text_.substr(begin, at_ - begin));
    if (std::holds_alternative<std::string>(value)) fail("a number");
    return Expr::literal(std::move(value));
  }

  Expr quoted() {
    const char quote = text_[at_++];
    std::string content;
    for (; current() != quote; ++at_) {
      if (current() == '\\') ++at_;
      if (at_ >= text_.size()) fail("a closing quote");
      content += current();
    }
    ++at_;
    return Expr::literal(std::move(content));
  }

  std::string_view text_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

std::string Expr::text() const { return print(*this, 0); }

Expr Expr::parse(std::string_view text) {
  if (text.size() > max_text) throw InputError("an expression is over {} bytes long", max_text);
  return Parser(text).whole();
}

}  // namespace warptune
