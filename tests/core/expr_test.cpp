#include "core/expr.hpp"

#include "core/random.hpp"
#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

Value value_of(const std::string& text) {
  return BoundExpr(Expr::parse(text), {"a", "b", "kind"}).value({int64_t{7}, int64_t{-2}, "half"});
}

std::string error_of(const std::string& text) {
  try {
    value_of(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

TEST(Expr, HasTheMeaningOfPython) {
  const std::map<std::string, Value> cases = {
      {"a / b", -3.5},
      {"a // b", -4},
      {"a % b", -1},
      {"quot(a, b)", -3},
      {"rem(a, b)", 1},
      {"1 < a < 5", 0},
      {"b < 0 <= a", 1},
      {"1 + 2 * a << 1", 30},
      {"not a == 7 or b", -2},
      {"a if b > 0 else 3", 3},
      {"min(a, 9, b)", -2},
      {"kind == 'half'", 1},
      {"a & 3 | 8", 11},
      {"-a - -b", -9},
      {"1.5e1 + a", 22.0},
      {"b > 0 and 1 // 0.0", 0},
      {"b > 0 and 1 // 0", 0},
      {"-2 ** 2", -4},
      {"2 ** 3 ** 2", 512},
      {"2 ** b", 0.25},
      {"b ** 3", -8},
      {"7.5 % -2", -0.5},
      {"a in [1, 7]", 1},
      {"kind not in ('half',)", 0},
      {"[5, 6, 8][b]", 6},
      {"{'half': 2, 'float': 4}[kind]", 2},
      {"sum(i * j for i in range(4) for j in range(i) if j != 1)", 6},
      {"len([0] * 3 + list(range(9, 0, -4)))", 6},
      {"int(a / b)", -3},
      {"math.ceil(a / 2)", 4},
      {"round(2.5)", 2},
      {"abs(b)", 2},
      {"ceil_div(a, 2)", 4},
      {"~a & 0xf", 8},
      {"1_000", 1000},
      {"all([a, b])", 1},
      {"max([2**i for i in range(5)])", 16},
      {"kind + '2'", "half2"}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(value_of(text), expected) << text;
}

TEST(Expr, NamesTheCauseOfAnError) {
  EXPECT_THAT(error_of("a +"), HasSubstr("column 4"));
  EXPECT_THAT(error_of("a % (b + 2)"), HasSubstr("division by zero"));
  EXPECT_THAT(error_of("[1, 2][a]"), HasSubstr("no item has the index a"));
  EXPECT_THAT(error_of("__import__('os')"), HasSubstr("unknown function"));
  EXPECT_THAT(error_of("9 ** 9 ** 9"), HasSubstr("overflows"));
  EXPECT_THAT(error_of("len(range(10**12))"), HasSubstr("over 100000 items"));
  EXPECT_THAT(error_of("len([0 for i in range(99999) for j in range(99999) if j < 0])"),
              HasSubstr("quicker to write out"));
  EXPECT_THAT(error_of("c"), HasSubstr("unknown name 'c'"));
  EXPECT_THAT(error_of("a << 62"), HasSubstr("overflows"));
  EXPECT_THAT(error_of("kind + 1"), HasSubstr("cannot calculate"));
  EXPECT_THAT(error_of(std::string(100'000, '(')), HasSubstr("at most 500 levels"));
  EXPECT_THAT(error_of("a" + replace_all(std::string(1000, '.'), ".", " * a")),
              HasSubstr("over 500 deep"));
}

Expr random_expr(Random& random, int depth) {
  if (depth == 0)
    return random.below(2) == 0 ? Expr(static_cast<int>(random.below(7)) - 3)
                                : Expr::name(random.below(2) == 0 ? "a" : "b");
  const std::vector<Op> ops = {Op::add,        Op::subtract, Op::multiply,    Op::less,
                               Op::equal,      Op::min,      Op::bit_xor,     Op::logical_and,
                               Op::logical_or, Op::negate,   Op::logical_not, Op::select};
  const Op op = ops[random.below(ops.size())];
  std::vector<Expr> operands(op == Op::select                            ? 3
                             : op == Op::negate || op == Op::logical_not ? 1
                                                                         : 2);
  for (Expr& operand : operands)
    operand = random_expr(random, static_cast<int>(random.below(depth)));
  return Expr::apply(op, operands);
}

TEST(Expr, KeepsItsValueThroughTextAndFolding) {
  Random random(1);
  for (int i = 0; i < 3000; ++i) {
    const Expr expr = random_expr(random, 5);
    const int64_t expected = expr.evaluate({{"a", 5}, {"b", -3}});
    ASSERT_EQ(Expr::parse(expr.text()).evaluate({{"a", 5}, {"b", -3}}), expected) << expr.text();
    ASSERT_EQ(expr.substitute({{"a", 5}}).evaluate({{"b", -3}}), expected) << expr.text();
  }
}

}  // namespace
}  // namespace warptune::test
