// The strategies, on made-up costs.

#include "core/random.hpp"
#include "core/serialize.hpp"
#include "tests/support/harness.hpp"
#include "tuner/device/sampler.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune::test {
namespace {

using namespace tuner;

using Cost = std::function<double(const Point&)>;

Space cube(int parameters, int values) {
  SpaceDefinition definition;
  for (int i = 0; i < parameters; ++i)
    definition.parameters.push_back(
        integer_parameter(fmt::format("p{}", i), powers_of_two(1, 1 << (values - 1)), 1));
  definition.constraints = {Expr::parse("p0 * p1 != 8")};
  return Space(definition);
}

/// Least, at 1, where each position is `centre`. A corner fails.
Cost bowl(double centre) {
  return [centre](const Point& point) {
    double sum = 1;
    for (const size_t position : point)
      sum += std::pow(static_cast<double>(position) - centre, 2) / 10;
    return point[0] > 6 ? 0 : sum;
  };
}

History search(const Space& space, const StrategyOptions& options, const Cost& cost, size_t count,
               History history = {}) {
  const auto strategy = make_strategy(space, options);
  while (history.size() < count) {
    const std::optional<Point> point = strategy->propose(history);
    if (!point) break;
    EXPECT_TRUE(space.valid(*point) && !history.contains(*point));
    history.add({*point, false, cost(*point)});
  }
  return history;
}

std::vector<Point> points_of(const History& history) {
  return map_to_vector(history.all(), std::mem_fn(&Observation::point));
}

double mean_best(const Space& space, StrategyOptions options, const Cost& cost, size_t count) {
  constexpr int seeds = 5;
  double sum = 0;
  for (options.seed = 1; options.seed <= seeds; ++options.seed)
    sum += search(space, options, cost, count).leaders(1).at(0)->cost;
  return sum / seeds;
}

class EachStrategy : public ::testing::TestWithParam<Method> {};

TEST_P(EachStrategy, TriesEachConfigOnceAndResumesWhereItStopped) {
  const Space space = cube(3, 4);
  const History all = search(space, {GetParam(), 5}, bowl(2), 1000);
  ASSERT_EQ(all.size(), 48U);
  for (const size_t stop : {7, 23})
    EXPECT_EQ(points_of(search(space, {GetParam(), 5}, bowl(2), 1000,
                               search(space, {GetParam(), 5}, bowl(2), stop))),
              points_of(all));
  EXPECT_EQ(points_of(search(space, {GetParam(), 6}, bowl(2), 1000)) == points_of(all),
            GetParam() == Method::exhaustive);
}

TEST_P(EachStrategy, CopesWithEqualCostsAndWithNothingButFailures) {
  for (const double cost : {0.0, 3.0})
    EXPECT_EQ(
        search(cube(3, 4), {GetParam()}, [&](const Point&) { return cost; }, 1000).size(), 48U);
}

INSTANTIATE_TEST_SUITE_P(, EachStrategy,
                         ::testing::Values(Method::model, Method::genetic, Method::local,
                                           Method::random, Method::exhaustive),
                         [](const auto& info) { return name_of(info.param); });

TEST(Search, GuidedStrategiesBeatFourTimesAsManyRandomTrials) {
  const Space space = cube(13, 9);  // Over 10^12 configs.
  EXPECT_LT(mean_best(space, {Method::model}, bowl(5), 50),
            mean_best(space, {Method::random}, bowl(5), 200));
  for (const Method method : {Method::genetic, Method::local})
    EXPECT_LT(mean_best(space, {method}, bowl(5), 300),
              mean_best(space, {Method::random}, bowl(5), 1200))
        << name_of(method);
}

TEST(Search, APrecedentHelpsAndAMisleadingOneCostsLittle) {
  const Space space = cube(6, 9);
  const Cost inverse = [](const Point& point) {
    return bowl(5)(point) > 0 ? 1 / bowl(5)(point) : 0;
  };
  const Precedent alike = search(space, {Method::model, 99}, bowl(4.7), 60).all();
  const Precedent opposite = search(space, {Method::model, 99}, inverse, 60).all();
  EXPECT_LT(mean_best(space, {.precedents = {alike}}, bowl(5), 8),
            mean_best(space, {}, bowl(5), 20));
  EXPECT_LT(mean_best(space, {.precedents = {opposite}}, bowl(5), 60),
            1.1 * mean_best(space, {}, bowl(5), 40));
}

/// Schedule s runs the kernels 2s and 2s + 1, each with a bowl of three parameters. Schedule 1 is
/// the fastest once it is tuned, and schedule 2 is slow.
class Schedules : public ::testing::Test {
 protected:
  static constexpr size_t selector = 18;

  static Space make_space() {
    SpaceDefinition definition;
    for (size_t i = 0; i < selector; ++i) {
      definition.parameters.push_back(
          integer_parameter(fmt::format("p{}", i), powers_of_two(1, 64), 1));
      definition.parameters.back().kernel = std::to_string(i / 3);
    }
    definition.parameters.push_back(integer_parameter("schedule", {0, 1, 2}, 0));
    return Space(definition);
  }

  static Observation observe(const Point& point) {
    Observation seen{point};
    const size_t schedule = point[selector];
    for (const size_t kernel : {2 * schedule, 2 * schedule + 1}) {
      const auto own = point.begin() + static_cast<ptrdiff_t>(3 * kernel);
      const double ms = schedule == 1 ? 0.5 * bowl(4)({own, own + 3}) : bowl(3)({own, own + 3});
      seen.cost += seen.kernel_ms[std::to_string(kernel)] = schedule == 2 ? 4 * ms : ms;
    }
    return seen;
  }

  History run(size_t count, History history = {}) const {
    const auto strategy = make_strategy(space_, {.by_kernel = true});
    while (history.size() < count) history.add(observe(strategy->propose(history).value()));
    return history;
  }

  const Space space_ = make_space();
};

TEST_F(Schedules, AreEachTriedAndThenOnlyTheKernelsThatRunAreSearched) {
  const History history = run(32);
  std::array<size_t, 3> trials = {};
  for (const Point& point : points_of(history)) {
    ++trials.at(point[selector]);
    for (size_t i = 0; i < selector; ++i) EXPECT_TRUE(i / 6 == point[selector] || point[i] == 0);
  }
  EXPECT_THAT(trials, ::testing::ElementsAre(::testing::Ge(2), ::testing::Ge(16), 1));
  const Cost total = [](const Point& point) { return observe(point).cost; };
  EXPECT_LT(history.leaders(1)[0]->cost, mean_best(space_, {Method::random}, total, 128));
  EXPECT_EQ(points_of(run(32, run(11))), points_of(history));
}

TEST(Search, TheModelPassesOverConfigsWhoseCodeItHasTried) {
  const auto effective = [](Point point) { return point.resize(3), point; };
  const auto code_of = [&](const Point& point) { return encode(effective(point)); };
  const auto distinct = [&](const StrategyOptions& options) {
    const Cost cost = [&](const Point& point) { return bowl(3)(effective(point)); };
    const auto codes = map_to_vector(points_of(search(cube(6, 8), options, cost, 60)), code_of);
    return std::set(codes.begin(), codes.end()).size();
  };
  EXPECT_GE(distinct({.code_of = code_of}), distinct({}) + 10);
}

TEST(Search, StopsOnlyAfterALongTimeWithoutGain) {
  History history;
  for (size_t i = 0; i < 400; ++i) history.add({{i}, false, std::pow(0.98, i)});
  for (size_t i = 400; !has_converged(history); ++i)
    history.add({{i}, false, std::pow(0.98, 399) * 0.999});
  EXPECT_EQ(history.size(), 600U);
}

Measurement sample(const Sampling& sampling, double busy_ms, const std::vector<double>& times) {
  Sampler sampler(sampling, busy_ms);
  double elapsed = 0;
  for (size_t i = 0; sampler.add(times[std::min(i, times.size() - 1)], {},
                                 elapsed += times[std::min(i, times.size() - 1)]);
       ++i) {
  }
  return sampler.result();
}

TEST(Sampler, GivesUpOnLosersButNotOnAColdStartOrAStray) {
  EXPECT_EQ(sample({.best_ms = 1}, 100, {1.2}).runs, 1);
  EXPECT_EQ(sample({.best_ms = 1}, 100, {1.08}).runs, 2);
  EXPECT_EQ(sample({.best_ms = 1}, 100, {1.01}).runs, 20);
  EXPECT_EQ(median(sample({.best_ms = 1, .noise = 0.1}, 100, {1.4, 0.9}).samples_ms), 0.9);
  const Measurement warmed = sample({.best_ms = 1}, 0, {1.6, 1.4, 1.2, 1.1, 0.9});
  EXPECT_EQ(warmed.samples_ms, std::vector(20, 0.9));
}

}  // namespace
}  // namespace warptune::test
