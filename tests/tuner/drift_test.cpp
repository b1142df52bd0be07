// A device whose speed drifts, and processes that share one.

#include <thread>

#include "tests/support/harness.hpp"
#include "tuner/device/card_lock.hpp"
#include "tuner/run/tuning.hpp"

namespace warptune::test {
namespace {

using namespace tuner;
using ::testing::ElementsAre;

/// Config x takes `(100 - x) * *slowness` ms.
class Drifting : public Evaluator {
 public:
  explicit Drifting(const double* slowness) : slowness_(slowness) {}
  size_t lanes() const override { return 1; }
  Variant verify(size_t /*lane*/, const Config& config) override { return {{config}}; }
  void measure(size_t /*lane*/, Variant& variant, const Sampling& /*sampling*/) override {
    variant.trial.time_ms =
        static_cast<double>(100 - integer_of(variant.trial.config, "x")) * *slowness_;
    variant.trial.measurement.samples_ms.assign(3, variant.trial.time_ms);
  }
  Trial evaluate(size_t lane, const Config& config,
                 const std::function<Sampling()>& sampling) override {
    Variant variant = verify(lane, config);
    measure(lane, variant, sampling());
    return variant.trial;
  }

 private:
  const double* slowness_;
};

/// Each trial's time over its true one, after a search with these slownesses.
Words errors_after(const std::vector<double>& slownesses) {
  const Sandbox box;
  double slowness = 1;
  const Space space({{integer_parameter("x", {0, 1, 2, 3, 4, 5}, 0)}});
  Subject subject{{}, space, space};
  subject.evaluator = std::make_unique<Drifting>(&slowness);
  db::Database database(box.path("test.db"), true);
  Tuning tuning(std::move(subject), database,
                {.method = Method::exhaustive, .sentinel_period = Seconds(0)});
  for (const double now : slownesses) {
    slowness = now;
    tuning.complete(0, tuning.begin().value());
  }
  tuning.finish(0, 1);
  return box.query(
      "SELECT time_ms / (100 - (config ->> 'x')), (SELECT count(*) FROM measurements WHERE trial = "
      "t.id AND purpose = 'repeat') FROM trials t");
}

TEST(Drift, WhatAPassingDriftTaintsIsMeasuredAgain) {
  EXPECT_THAT(errors_after({1, 1, 1.5, 1.5, 1, 1}),
              ElementsAre("1.0|0", "1.0|0", "1.0|1", "1.0|1", "1.0|1", "1.0|0"));
}

TEST(Drift, AfterALastingOneTheLeadersAreToo) {
  EXPECT_THAT(errors_after({1, 1, 2, 2, 2, 2}),
              ElementsAre("2.0|1", "2.0|1", "2.0|1", "2.0|1", "2.0|1", "2.0|0"));
}

TEST(CardLock, KeepsAnotherProcessFromTiming) {
  const Sandbox box;
  const OnStage on(Stage::oclgrind);
  std::optional<Descriptor> held = lock_card({.cpu = true});
  Child other({built_path("warptune"), "tune", "transpose", "--size", "m=9,n=9", "--device",
               "opencl", "--evals", "1"},
              {-1, -1, -1});
  ASSERT_FALSE(other.wait_until(Clock::now() + Seconds(2)));
  held.reset();
  EXPECT_EQ(other.wait_until(Clock::now() + Seconds(60)), 0);
}

}  // namespace
}  // namespace warptune::test
