// warptune-selfcheck faults|timer DEVICE: the parts of scripts/gpu-check that need kernels with
// known behaviour. Exits 1 if the device or its timer is not as the tuner assumes.

#include <algorithm>
#include <iostream>

#include "core/error.hpp"
#include "reports/winner.hpp"
#include "tuner/device/discovery.hpp"
#include "tuner/run/tune.hpp"
#include "tuner/selfcheck/planted.hpp"

namespace warptune::tuner {
namespace {

constexpr Seconds hang_limit{10};
/// Events also time the launch itself.
constexpr double launch_allowance_ms = 0.02;
constexpr double timer_agreement = 0.02;

/// A fault and a hang must each cost one trial, and what follows must still be measured.
bool check_faults(const DeviceInfo& device) {
  const std::vector<std::pair<std::string, Status>> expected = {
      {"slow", Status::ok},      {"fault", Status::crashed},       {"after_fault", Status::ok},
      {"hang", Status::timeout}, {"after_hang", Status::ok},       {"overrun", Status::wrong},
      {"idle", Status::wrong},   {"syntax", Status::compile_error}};
  std::vector<std::string> behaviours;
  behaviours.reserve(expected.size());
  for (const auto& entry : expected) behaviours.push_back(entry.first);
  const TemporaryFolder folder;
  TuneOptions options;
  options.run.timeout = hang_limit;
  options.method = Method::exhaustive;
  options.database = folder / "faults.db";
  const TuneResult result = tune(*planted_workload(behaviours), {}, device, options);

  const db::Database database(options.database, false);
  bool passed = result.verdict.has_value();
  std::vector<std::vector<std::string>> rows = {{"variant", "expected", "stored"}};
  for (const auto& [behaviour, status] : expected) {
    const auto trial = database.find_trial(result.study.id, {{"behaviour", behaviour}});
    rows.push_back({behaviour, name_of(status), trial ? name_of(trial->status) : "nothing"});
    passed = passed && trial && trial->status == status;
  }
  std::cout << reports::format_table(rows);
  return passed;
}

/// The least sample of one kernel, by one timer.
double time_with(DeviceInfo info, const std::string& timer, int64_t work) {
  info.platform.timer = timer;
  const auto workload = planted_workload({"right"});
  const Problem problem = workload->resolve({{{"work", work}}}, kernels::Need::data);
  const kernels::Instance instance{problem, workload->dataset(problem)};
  Device device(info, 1);
  DeviceEvaluator evaluator(*workload, device, {{instance}}, std::nullopt);
  Variant variant = evaluator.verify(0, {{"behaviour", "right"}});
  evaluator.measure(0, variant, {CacheState::flushed, 30, 30});
  if (!variant.ok()) throw EnvironmentError("timing with {} failed: {}", timer, variant.trial.log);
  return std::ranges::min(variant.trial.measurement.samples_ms);
}

bool check_timer(const DeviceInfo& device) {
  if (device.platform.timer != "cupti") {
    std::cout << "unmeasured: " << device.name() << " has only one timer\n";
    return true;
  }
  bool passed = true;
  std::vector<std::vector<std::string>> rows = {{"rounds", "CUPTI", "events", "events/CUPTI", ""}};
  // From microseconds until a kernel takes several milliseconds.
  for (int64_t work = 100; work <= 10'000'000; work *= 10) {
    const double cupti = time_with(device, "cupti", work);
    const double events = time_with(device, "events", work);
    const bool agree = events >= cupti * (1 - timer_agreement) &&
                       events <= cupti * (1 + timer_agreement) + launch_allowance_ms;
    rows.push_back({std::to_string(work), reports::format_ms(cupti), reports::format_ms(events),
                    fmt::format("{:.3f}", events / cupti), agree ? "" : "disagree"});
    passed = passed && agree;
    if (cupti > 5) break;
  }
  std::cout << reports::format_table(rows);
  return passed;
}

}  // namespace
}  // namespace warptune::tuner

int main(int argc, char** argv) {
  using namespace warptune::tuner;
  try {
    const std::vector<std::string> words(argv, argv + argc);
    if (words.size() != 3 || (words[1] != "faults" && words[1] != "timer")) {
      std::cerr << "usage: warptune-selfcheck faults|timer DEVICE\n";
      return 2;
    }
    return (words[1] == "faults" ? check_faults : check_timer)(find_device(words[2])) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "warptune-selfcheck: " << error.what() << '\n';
    return 3;
  }
}
