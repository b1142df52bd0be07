#include "tuner/bench/google.hpp"

#include <benchmark/benchmark.h>

#include <sstream>

#include "core/trial.hpp"

namespace warptune::tuner {

class GoogleRuns::Collector : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& more) override {
    if (!more.empty()) runs.push_back(more.front());
  }

  std::vector<Run> runs;
};

GoogleRuns::GoogleRuns() : collector_(std::make_unique<Collector>()) {}
GoogleRuns::GoogleRuns(GoogleRuns&&) noexcept = default;
GoogleRuns::~GoogleRuns() = default;

const BenchmarkResult& GoogleRuns::run(const std::function<BenchmarkResult()>& measure) {
  BenchmarkResult result;
  std::exception_ptr fault;
  const auto body = [&](benchmark::State& state) {
    while (state.KeepRunning()) {
      try {
        result = measure();
      } catch (...) {
        fault = std::current_exception();
      }
      if (fault || !result.error.empty()) {
        state.SkipWithError(cause_in(result.error).c_str());
      } else {
        state.SetIterationTime(median(result.times_ms) / 1000);
      }
    }
  };
  benchmark::ClearRegisteredBenchmarks();
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns it.
  benchmark::RegisterBenchmark("one", body)
      ->UseManualTime()
      ->Iterations(1)
      ->Repetitions(1)
      ->Unit(benchmark::kMicrosecond);
  benchmark::RunSpecifiedBenchmarks(collector_.get(), "one");
  if (fault) std::rethrow_exception(fault);
  return results.emplace_back(std::move(result));
}

std::string GoogleRuns::json() const {
  std::map<BenchmarkKey, std::vector<Collector::Run>> families;
  for (size_t i = 0; i < results.size(); ++i) {
    Collector::Run& run = families[results[i].key].emplace_back(collector_->runs.at(i));
    run.run_name.function_name = results[i].key.name;
    run.run_name.iterations = run.run_name.repetitions = "";
    run.report_label = results[i].label();
  }
  std::ostringstream text;
  benchmark::JSONReporter reporter;
  reporter.SetOutputStream(&text);
  reporter.ReportContext({});
  for (int64_t family = 0; auto& [key, runs] : families) {
    for (int64_t repetition = 0; Collector::Run & run : runs) {
      run.family_index = family;
      run.repetition_index = repetition++;
      run.repetitions = std::ssize(runs);
    }
    reporter.ReportRuns(runs);
    ++family;
  }
  reporter.Finalize();
  return text.str();
}

}  // namespace warptune::tuner
