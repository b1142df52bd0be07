// How often `compare` is wrong on made-up suites, and the changes in real series.
//   warptune-bench-compare [SERIES.json...]
// A series has `test_runs`, whose rows have a time at index 2 and a value at index 3.

#include <fmt/format.h>

#include <iostream>

#include "core/files.hpp"
#include "reports/history.hpp"
#include "tests/support/noisy_suite.hpp"

namespace warptune::test {
namespace {

void print_rates() {
  constexpr int reports = 2000;
  fmt::print("{:44}{:>14}{:>12}\n", "noise between processes", "false alarms", "3% caught");
  const auto row = [](const char* name, const Rates& rates) {
    fmt::print("{:44}{:13.2f}%{:11.1f}%\n", name, 100 * rates.false_alarms, 100 * rates.caught);
  };
  row("0.2% to 0.6%", simulate({}, reports));
  row("0.6%", simulate({0.006, 0.006}, reports));
  row("5%", simulate({0.05, 0.05}, reports));
  row("0.2% to 5%", simulate({0.002, 0.05}, reports));
  row("0.2% to 0.6%, heavy tails", simulate({.heavy = true}, reports));
  row("5%, heavy tails", simulate({0.05, 0.05, true}, reports));
  row("0.2% to 0.6%, with spikes", simulate({.spikes = true}, reports));
  row("5%, mostly shared by the suite",
      simulate({.least = 0.05, .most = 0.05, .shared = 0.7}, reports));
  row("5%, two processes a side", simulate({0.05, 0.05}, reports, 100, 2));
  row("5%, one benchmark", simulate({0.05, 0.05}, reports, 1));
}

void print_changes(const std::string& path) {
  std::vector<std::pair<int64_t, double>> runs;
  const Json series = Json::parse(read_text(path));
  for (const Json& row : series["test_runs"].array())
    runs.emplace_back(row.array().at(2).integer(), row.array().at(3).real());
  std::ranges::sort(runs);
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(), [](const auto& run) { return run.second; });
  fmt::print("{}: {} values\n", path, values.size());
  for (const reports::Shift& shift :
       reports::find_trend(values, reports::usual_least_effect, 0.01).shifts)
    fmt::print("  {} {} {} (value {})\n", shift.is_drift() ? "drift" : "step ",
               runs[shift.first].first, reports::format_change(shift.change), shift.first);
}

}  // namespace
}  // namespace warptune::test

int main(int argc, char** argv) try {
  if (argc == 1) warptune::test::print_rates();
  for (int i = 1; i < argc; ++i) warptune::test::print_changes(argv[i]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
