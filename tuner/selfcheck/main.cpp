// warptune-selfcheck faults|timer|plant DEVICE …: the parts of scripts/gpu-check that need kernels
// with known behaviour. Exits 1 if the device or its timer is not as the tuner assumes.

#include <iostream>

#include "reports/winner.hpp"
#include "tuner/device/discovery.hpp"
#include "tuner/run/tune.hpp"
#include "tuner/selfcheck/planted.hpp"
#include "tuner/selfcheck/timer_check.hpp"

namespace warptune::tuner {
namespace {

constexpr Seconds hang_limit{10};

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

/// Runs one variant, whatever comes of it, for a sanitizer to look at.
void run_planted(const DeviceInfo& device, const std::string& behaviour) {
  check(*planted_workload({behaviour}), {}, device, 1, {});
}

}  // namespace
}  // namespace warptune::tuner

int main(int argc, char** argv) {
  using namespace warptune::tuner;
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    const auto asks = [&](const char* what, size_t count) {
      return words.size() == count && words[0] == what;
    };
    if (asks("faults", 2)) return check_faults(find_device(words[1])) ? 0 : 1;
    if (asks("timer", 3)) return check_timer(find_device(words[1]), words[2] == "quick") ? 0 : 1;
    if (asks("plant", 3)) {
      run_planted(find_device(words[1]), words[2]);
      return 0;
    }
    std::cerr << "usage: warptune-selfcheck faults DEVICE | timer DEVICE full|quick | "
                 "plant DEVICE BEHAVIOUR\n";
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "warptune-selfcheck: " << error.what() << '\n';
    return 3;
  }
}
