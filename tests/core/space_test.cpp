#include "core/space.hpp"

#include "core/random.hpp"
#include "core/serialize.hpp"
#include "core/term.hpp"
#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

SpaceDefinition small_space() {
  return {{integer_parameter("x", {1, 2, 4, 8}, 8, 16),
           integer_parameter("y", {1, 2, 4, 8}, 8),
           {"kind", {"a", "b"}, "b"}},
          {Expr::parse("x * y <= 8")}};
}

TEST(Space, CountsItsValidConfigsExactly) {
  const Space::Count count = Space(small_space()).count();
  EXPECT_EQ(count.valid, 20);
  EXPECT_TRUE(count.exact);
}

TEST(Space, EstimatesWhatIsTooLargeToCount) {
  SpaceDefinition definition;
  Expr sum = 0;
  for (int i = 0; i < 13; ++i) {
    definition.parameters.push_back(
        integer_parameter(fmt::format("p{}", i), {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, 0));
    sum = sum + Expr::name(definition.parameters.back().name);
  }
  definition.constraints = {le(sum, 58)};  // Half of all, by symmetry.
  const Space::Count count = Space(definition).count();
  EXPECT_FALSE(count.exact);
  EXPECT_NEAR(count.valid, 5e12, 1e11);
}

TEST(Space, MovesItsDefaultToAValidConfig) {
  EXPECT_EQ(to_text(Space(small_space()).default_config()), "kind=b,x=8,y=1");
  EXPECT_EQ(to_text(Space(fix(small_space(), {{"y", 2}})).default_config()), "kind=b,x=4,y=2");
  EXPECT_EQ(to_text(Space(fix(small_space(), {{"x", 3}})).default_config()), "kind=b,x=3,y=2");
}

TEST(Space, NamesWhatIsWrong) {
  using ::testing::ThrowsMessage;
  EXPECT_THAT([] { Space(fix(small_space(), {{"x", 16}})); },
              ThrowsMessage<InputError>(HasSubstr("x * y <= 8")));
  EXPECT_THAT([] { fix(small_space(), {{"z", 1}}); },
              ThrowsMessage<InputError>(HasSubstr("unknown parameter 'z'")));
  EXPECT_THAT([] { fix(small_space(), {{"y", 3}}); },
              ThrowsMessage<InputError>(HasSubstr("it takes 1, 2, 4, 8")));
}

TEST(Space, SurvivesStorageAsText) {
  EXPECT_EQ(Space(decode<SpaceDefinition>(encode(small_space()))).count().valid, 20);
}

SpaceDefinition space_of(const std::map<std::string, std::string>& parameters,
                         const Words& constraints) {
  SpaceDefinition definition;
  for (const auto& [name, text] : parameters) {
    const auto values = map_to_vector(parse_term(text).list(), std::mem_fn(&Term::constant));
    definition.parameters.push_back({name, values, values[0]});
  }
  definition.constraints = map_to_vector(constraints, Expr::parse);
  return definition;
}

TEST(Space, CompiledConstraintsAgreeWithTheExactRules) {
  const std::map<std::string, std::string> parameters = {{"a", "range(-3, 5)"},
                                                         {"b", "[1, 2, 3, 2**53 + 1, 0.5]"},
                                                         {"c", "['x', 'y', 3]"},
                                                         {"d", "[0, 7]"}};
  const Words operators = {"+", "-", "*", "/", "//", "%", "<", "==", ">=", "and", "or"};
  Random random(1);
  const std::function<std::string(int)> text = [&](int depth) -> std::string {
    if (depth == 0) return Words{"a", "b", "d", "(c == 'x')", "2", "(a * b)"}[random.below(6)];
    return "(" + text(depth - 1) + " " + operators[random.below(operators.size())] + " " +
           text(static_cast<int>(random.below(depth))) + ")";
  };
  const Space all(space_of(parameters, {}));
  int compared = 0;
  for (int i = 0; i < 300; ++i) {
    const std::string constraint = text(3);
    double valid = 0;
    try {
      Point point = all.first();
      do {
        valid += truth(Expr::parse(constraint).value_at(all.config_at(point))) ? 1 : 0;
      } while (all.advance(point));
    } catch (const InputError&) {
      valid = 0;
    }
    const auto count = [&] { return Space(space_of(parameters, {constraint})).count().valid; };
    if (valid == 0) {
      EXPECT_THROW(count(), InputError) << constraint;
    } else {
      EXPECT_EQ(count(), valid) << constraint;
      ++compared;
    }
  }
  EXPECT_GT(compared, 50);
}

TEST(Space, ADivisionByZeroIsAnErrorOnlyWhereNothingRulesItOut) {
  const std::map<std::string, std::string> parameters = {
      {"a", "[4, 6]"}, {"b", "[2, 4, 0]"}, {"c", "[1, 2]"}};
  EXPECT_EQ(Space(space_of(parameters, {"a % b == 0", "b * c != 0"})).count().valid, 6);
  EXPECT_THAT([&] { Space(space_of(parameters, {"a % b == 0"})).count(); },
              ::testing::ThrowsMessage<InputError>(
                  HasSubstr("'a % b == 0', with a=4,b=0: division by zero")));
}

TEST(Space, SamplesAndMovesInAVastSparseSpace) {
  std::map<std::string, std::string> parameters;
  Words constraints;
  for (int i = 0; i < 24; ++i) {
    parameters[fmt::format("p{:02}", i)] = "range(1, 65)";
    if (i > 0) constraints.push_back(fmt::format("(p{:02} + p{:02}) % 16 == 0", i - 1, i));
  }
  const Space space(space_of(parameters, constraints));
  EXPECT_NEAR(space.count().valid / (64 * std::pow(4, 23)), 1, 0.01);
  Random random(1);
  std::set<Point> seen;
  for (int i = 0; i < 200; ++i) {
    Point point = space.draw(random);
    ASSERT_TRUE(space.valid(point));
    EXPECT_EQ(space.neighbours(point, 64).size(), 24U * 3);
    space.mutate(point, random);
    ASSERT_TRUE(space.valid(point));
    seen.insert(point);
  }
  EXPECT_EQ(seen.size(), 200U);
}

TEST(Space, TheNearestDefaultChangesAsLittleAsItCan) {
  const Space space(
      space_of({{"a", "[0, 1]"}, {"b", "[0, 1]"}, {"c", "[0, 1]"}}, {"a or b", "a or c"}));
  EXPECT_EQ(to_text(space.default_config()), "a=1,b=0,c=0");
}

}  // namespace
}  // namespace warptune::test
