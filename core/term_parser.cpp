// Reads the subset of Python that expressions are written in. Nothing is executed.

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "core/error.hpp"
#include "core/expr_syntax.hpp"
#include "core/term.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

using namespace syntax;

/// Characters and items. A comprehension reads its text again for each item.
constexpr size_t most_work = 20'000'000;

bool in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

class Parser {
 public:
  Parser(std::string_view text, const Lookup& lookup) : text_(text), lookup_(lookup) {}

  Term whole() {
    Term result = conditional();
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
    if (peek() != token[0]) return false;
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

  void spend(size_t work) {
    work_ += work;
    if (work_ > most_work) fail("an expression that is quicker to write out");
  }

  Term checked(Term term) {
    spend(4 * term.items.size() + 1);
    for (const Term& item : term.items) spend(4 * item.items.size());
    if (term.items.size() > Term::max_items) fail(fmt::format("at most {} items", Term::max_items));
    if (term.expr && term.expr->size() > Term::max_size)
      fail(fmt::format("at most {} operators and operands, once names are written out",
                       Term::max_size));
    return term;
  }

  template <typename Parse>
  Term nested(Parse parse) {
    if (++depth_ > Expr::max_depth) fail(fmt::format("at most {} levels", Expr::max_depth));
    Term result = checked(parse());
    --depth_;
    return result;
  }

  Term conditional() {
    return nested([&]() -> Term {
      Term then = binary(1);
      if (!accept("if")) return then;
      const Term condition = binary(1);
      expect("else");
      const Term otherwise = conditional();
      if (then.expr && otherwise.expr)
        return {select(condition.scalar(), *then.expr, *otherwise.expr)};
      return truth(condition.constant()) ? then : otherwise;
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

  Term binary(int lowest) {
    Term left = lowest <= not_level && accept("not")
                    ? Term{Expr::apply(Op::logical_not,
                                       {nested([&] { return binary(not_level); }).scalar()})}
                    : signed_power();
    std::optional<Expr> chained;  // The `b` of a preceding `a < b`.
    while (true) {
      if (lowest <= comparison_level && (sees("in") || sees("not"))) {
        const bool negated = accept("not");
        expect("in");
        Expr test = membership(chained.value_or(left.scalar()), binary(comparison_level + 1));
        if (negated) test = Expr::apply(Op::logical_not, {test});
        left = checked({chained ? both(left.scalar(), test) : test});
        chained.reset();
        continue;
      }
      const Operator* infix = accept_infix(lowest);
      if (infix == nullptr) return left;
      const Term right = binary(infix->level + 1);
      const bool comparison = infix->level == comparison_level;
      left = checked(
          comparison && chained
              ? Term{both(left.scalar(), Expr::apply(infix->op, {*chained, right.scalar()}))}
              : apply_infix(infix->op, left, right));
      chained = comparison ? right.expr : std::nullopt;
    }
  }

  Term signed_power() {
    const auto operand = [&] { return nested([&] { return signed_power(); }).scalar(); };
    if (accept("-")) return {Expr::apply(Op::negate, {operand()})};
    if (accept("+")) return {operand()};
    if (accept("~")) return {Expr(-1) - operand()};
    Term base = checked(primary());
    while (accept("[")) {
      base = checked(subscript(base, conditional().scalar()));
      expect("]");
    }
    return accept("**") ? Term{Expr::apply(Op::power, {base.scalar(), operand()})} : base;
  }

  Term primary() {
    if (accept("[")) return {{}, items_until("]")};
    if (accept("{")) return dictionary();
    if (accept("(")) {
      const bool comprehension = find_for().has_value();
      std::vector<Term> items = items_until(")");
      const bool tuple = comprehension || trim(text_.substr(0, at_ - 1)).ends_with(',');
      return items.size() == 1 && !tuple ? items[0] : Term{{}, items};
    }
    if (peek() == '\'' || peek() == '"') return {Expr::literal(quoted())};
    if (is_digit(peek()) || peek() == '.') return {number()};
    std::string name = word();
    if (name == "True" || name == "true") return {1};
    if (name == "False" || name == "false") return {0};
    if (!accept("(")) return meaning(name, false);
    if (name.starts_with("math.")) name.erase(0, name.find('.') + 1);
    return call_function(name, arguments_of(name));
  }

  std::vector<Term> arguments_of(const std::string& function) {
    const size_t begin = at_;
    if ((function == "min" || function == "max" || function == "len") && in_word(peek())) {
      const std::string name = word();
      if (accept(")")) return {meaning(name, true)};
    }
    at_ = begin;
    return find_for() ? std::vector{Term{{}, items_until(")")}} : items_until(")");
  }

  std::string word() {
    peek();
    const size_t begin = at_;
    while (in_word(current()) || (current() == '.' && at_ > begin)) ++at_;
    if (at_ == begin) fail("a name, a number or '('");
    return std::string(text_.substr(begin, at_ - begin));
  }

  Term meaning(const std::string& name, bool all_values) const {
    for (auto local = locals_.rbegin(); local != locals_.rend(); ++local) {
      if (local->first == name) return local->second;
    }
    return lookup_ ? lookup_(name, all_values) : Term{Expr::name(name)};
  }

  /// Moves to the next `for` or closing bracket that no bracket from here on encloses.
  bool skip_to_for() {
    const size_t begin = at_;
    for (int level = 0; peek() != '\0' && (level > 0 || !sees("for"));) {
      const char c = current();
      level += contains("([{", {&c, 1}) ? 1 : contains(")]}", {&c, 1}) ? -1 : 0;
      if (level < 0) break;
      if (c == '\'' || c == '"') {
        quoted();
      } else if (in_word(c)) {
        word();
      } else {
        ++at_;
      }
    }
    spend(at_ - begin);
    return sees("for");
  }

  std::optional<size_t> find_for() {
    if (!comprehends_) return std::nullopt;
    const size_t begin = at_;
    const bool found = skip_to_for();
    const size_t end = std::exchange(at_, begin);
    return found ? std::optional(end) : std::nullopt;
  }

  std::vector<Term> items_until(std::string_view closing) {
    std::vector<Term> items;
    if (const std::optional<size_t> clauses = find_for()) {
      const size_t element = at_;
      comprehend(element, *clauses, items);
      for (at_ = element; skip_to_for();) expect("for");
    } else {
      do {
        if (!sees(closing)) items.push_back(conditional());
      } while (accept(","));
    }
    expect(closing);
    return items;
  }

  /// Reads the text at `element` once for each pass through the clauses from `clause` on.
  void comprehend(size_t element, size_t clause, std::vector<Term>& items) {
    at_ = clause;
    if (accept("if")) {
      if (truth(binary(1).constant()))
        nested([&] { return comprehend(element, at_, items), Term{}; });
    } else if (accept("for")) {
      const std::string variable = word();
      expect("in");
      const Term values = binary(1);
      const size_t next = at_;
      for (const Term& value : values.list()) {
        locals_.emplace_back(variable, value);
        nested([&] { return comprehend(element, next, items), Term{}; });
        locals_.pop_back();
      }
    } else {
      if (peek() != ']' && peek() != ')') fail("'for', 'if' or a closing bracket");
      spend(clause - element);
      at_ = element;
      items.push_back(conditional());
      if (!sees("for")) fail("'for'");
      if (items.size() > Term::max_items) fail(fmt::format("at most {} items", Term::max_items));
    }
  }

  Term dictionary() {
    Term result;
    do {
      if (sees("}")) break;
      result.keys.push_back(conditional().scalar());
      // A set has its members as keys and as items.
      result.items.push_back(accept(":") ? conditional() : Term{result.keys.back()});
    } while (accept(","));
    expect("}");
    return result;
  }

  Expr number() {
    const size_t begin = at_;
    const bool hexadecimal = text_.substr(at_).starts_with("0x");
    const auto in_exponent = [&] { return !hexadecimal && std::tolower(text_[at_ - 1]) == 'e'; };
    while (in_word(current()) || current() == '.' ||
           ((current() == '-' || current() == '+') && in_exponent())) {
      ++at_;
    }
    const std::string digits = replace_all(std::string(text_.substr(begin, at_ - begin)), "_", "");
    Value value = parse_value(digits);
    if (int64_t integer = 0; hexadecimal) {
      const auto [end, error] =
          std::from_chars(&digits[2], digits.data() + digits.size(), integer, 16);
      if (error == std::errc() && *end == '\0') value = integer;
    }
    if (std::holds_alternative<std::string>(value)) fail("a number");
    return Expr::literal(std::move(value));
  }

  std::string quoted() {
    const char quote = text_[at_++];
    std::string content;
    for (; current() != quote; ++at_) {
      if (current() == '\\') ++at_;
      if (at_ >= text_.size()) fail("a closing quote");
      content += current();
    }
    ++at_;
    return content;
  }

  std::string_view text_;
  const Lookup& lookup_;
  bool comprehends_ = contains(text_, "for ");
  std::vector<std::pair<std::string, Term>> locals_;
  size_t at_ = 0;
  int depth_ = 0;
  size_t work_ = 0;
};

}  // namespace

Term parse_term(std::string_view text, const Lookup& lookup) {
  if (text.size() > Expr::max_text)
    throw InputError("an expression is over {} bytes long", Expr::max_text);
  return Parser(text, lookup).whole();
}

Expr Expr::parse(std::string_view text) { return parse_term(text).scalar(); }

}  // namespace warptune
