#include "reports/statistics.hpp"

#include "core/trial.hpp"
#include "tests/support/harness.hpp"

namespace warptune::test {
namespace {

TEST(Statistics, GivesTheMedianAndItsInterval) {
  EXPECT_EQ(median({3, 1, 2}), 2);
  EXPECT_EQ(median({4, 1, 2, 3}), 2.5);
  const reports::Interval nine = reports::median_interval({9, 8, 7, 6, 5, 4, 3, 2, 1});
  EXPECT_EQ(std::pair(nine.low, nine.high), std::pair(2.0, 8.0));
  const reports::Interval two = reports::median_interval({2, 1});
  EXPECT_EQ(std::pair(two.low, two.high), std::pair(1.0, 2.0));
}

TEST(Statistics, SeesThroughDriftAndOneStrayRound) {
  const std::vector<double> drifting = {1, 2, 3, 4, 5, 6, 7, 8, 90};
  EXPECT_TRUE(
      reports::shown_slower({1.02, 2.04, 3.06, 4.08, 5.1, 6.12, 7.14, 8.16, 9}, drifting, 0.002));
  EXPECT_FALSE(
      reports::shown_slower({1.02, 1.98, 3.06, 3.9, 5.1, 6.12, 7.14, 8.16, 91}, drifting, 0.002));
  EXPECT_FALSE(reports::shown_slower(drifting, drifting, 0.002));
}

}  // namespace
}  // namespace warptune::test
