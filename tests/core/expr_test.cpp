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
      {"a / b", -3.5},          {"a // b", -4},         {"a % b", -1},
      {"quot(a, b)", -3},       {"rem(a, b)", 1},       {"1 < a < 5", 0},
      {"b < 0 <= a", 1},        {"1 + 2 * a << 1", 30}, {"not a == 7 or b", -2},
      {"a if b > 0 else 3", 3}, {"min(a, 9, b)", -2},   {"kind == 'half'", 1},
      {"a & 3 | 8", 11},        {"-a - -b", -9},        {"1.5e1 + a", 22.0},
      {"b > 0 and 1 // 0.0", 0}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(value_of(text), expected) << text;
}

TEST(Expr, NamesTheCauseOfAnError) {
  EXPECT_THAT(error_of("a +"), HasSubstr("column 4"));
  EXPECT_THAT(error_of("a % (b + 2)"), HasSubstr("division by zero"));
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
