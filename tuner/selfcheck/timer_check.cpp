#include "tuner/selfcheck/timer_check.hpp"

#include <iostream>

#include "core/error.hpp"
#include "core/text.hpp"
#include "reports/winner.hpp"
#include "tuner/run/device_evaluator.hpp"
#include "tuner/selfcheck/planted.hpp"

namespace warptune::tuner {
namespace {

constexpr double agreement = 0.02;
constexpr double judged_from_ms = 0.05;
constexpr int64_t threads = 64;
constexpr int rounds = 5;

struct Shape {
  int64_t blocks = 4;
  int64_t work = 1;
  int64_t launches = 1;
  std::string behaviour = "right";
};

/// The first is the shortest, and shows what events add to any run.
std::vector<Shape> shapes(bool quick) {
  if (quick) return {{}, {.work = 100}, {.launches = 40}, {.launches = 40, .behaviour = "graph"}};
  return {{},
          {.work = 3000},
          {.work = 30'000},
          {.work = 1'000'000},
          {.blocks = 100'000},
          {.work = 3000, .launches = 8},
          {.launches = 1000},
          {.work = 3000, .launches = 1000},
          {.launches = 1000, .behaviour = "graph"}};
}

/// The median time on each of the devices, which take turns.
std::vector<double> times_of(const Shape& shape, const std::vector<Device*>& devices) {
  const auto workload = planted_workload({shape.behaviour});
  const Problem problem{
      {{"n", shape.blocks * threads}, {"work", shape.work}, {"launches", shape.launches}}};
  const kernels::Instance instance{problem, workload->dataset(problem)};
  std::vector<std::vector<double>> times(devices.size());
  for (size_t turn = 0; turn < rounds * devices.size(); ++turn) {
    const size_t side = turn % devices.size();
    DeviceEvaluator evaluator(*workload, *devices[side], {{instance}}, std::nullopt);
    Variant variant = evaluator.verify(0, {{"behaviour", shape.behaviour}});
    evaluator.measure(0, variant, {CacheState::flushed, 3, 7, 10});
    if (!variant.ok()) {
      throw EnvironmentError("timing with {} failed: {}", devices[side]->info().platform.timer,
                             variant.trial.log);
    }
    times[side].push_back(variant.trial.time_ms);
  }
  return map_to_vector(times, [](const std::vector<double>& side) { return median(side); });
}

}  // namespace

bool check_timer(const DeviceInfo& device, bool quick) {
  DeviceInfo plain = device;
  plain.platform.timer = "events";
  Device usual_device(device, 1);
  Device plain_device(plain, 1);
  std::vector<std::vector<std::string>> rows = {{"blocks", "rounds", "launches",
                                                 device.platform.timer, "events", "less their own",
                                                 "difference", ""}};
  std::optional<double> events_own_ms;
  bool passed = true;
  for (const Shape& shape : shapes(quick)) {
    const std::vector<double> ms = times_of(shape, {&usual_device, &plain_device});
    if (!events_own_ms) events_own_ms = ms[1] - ms[0];
    const double reference = ms[1] - *events_own_ms;
    const double difference = ms[0] / reference - 1;
    const bool agree = reference < judged_from_ms || std::abs(difference) <= agreement;
    rows.push_back(
        {std::to_string(shape.blocks), std::to_string(shape.work),
         fmt::format("{}{}", shape.launches, shape.behaviour == "graph" ? " in a graph" : ""),
         reports::format_ms(ms[0]), reports::format_ms(ms[1]), reports::format_ms(reference),
         fmt::format("{:+.1f}%", 100 * difference), agree ? "" : "disagree"});
    passed = passed && agree;
  }
  std::cout << reports::format_table(rows);
  return passed;
}

}  // namespace warptune::tuner
