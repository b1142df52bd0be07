#include "core/space.hpp"

#include "core/random.hpp"
#include "core/serialize.hpp"
#include "tests/support/harness.hpp"
#include "tuner/search/strategy.hpp"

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

std::vector<Config> proposals(const std::string& strategy, uint64_t seed, tuner::History history) {
  const Space space(small_space());
  const auto search = tuner::make_strategy(strategy, space, seed);
  std::vector<Config> all;
  while (const std::optional<Config> config = search->propose(history)) {
    EXPECT_TRUE(space.contains(*config));
    history.add(all.emplace_back(*config));
  }
  return all;
}

TEST(Strategy, ProposesEachConfigOnceAndResumesWhereItStopped) {
  for (const std::string strategy : {"random", "exhaustive"}) {
    const std::vector<Config> all = proposals(strategy, 5, {});
    ASSERT_EQ(std::set(all.begin(), all.end()).size(), 20U);
    ASSERT_EQ(all.size(), 20U);
    tuner::History history;
    for (int i = 0; i < 7; ++i) history.add(all[i]);
    EXPECT_EQ(proposals(strategy, 5, history), std::vector(all.begin() + 7, all.end()));
  }
  EXPECT_NE(proposals("random", 5, {}), proposals("random", 6, {}));
}

}  // namespace
}  // namespace warptune::test
