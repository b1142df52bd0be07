#include "tuner/run/evaluator.hpp"

#include <thread>

#include "reports/statistics.hpp"

namespace warptune::tuner {
namespace {

constexpr Seconds compile_limit{120};
constexpr Seconds first_run_limit{900};
constexpr Seconds least_run_limit{10};
constexpr double slowest_ratio = 50;
/// A measurement is a warm-up and several runs.
constexpr double runs_per_measurement = 4;

/// Takes over a failure, and returns whether there was none.
bool absorb(Trial& trial, const Reply& reply, std::atomic<double>& total_ms) {
  total_ms += reply.busy_ms;
  trial.status = reply.status;
  trial.log = reply.log;
  return reply.status == Status::ok;
}

}  // namespace

Evaluator::Evaluator(const kernels::Workload& workload, Device& device,
                     std::optional<Seconds> timeout)
    : workload_(workload), device_(device), timeout_(timeout) {}

Seconds Evaluator::run_limit() const {
  if (timeout_) return *timeout_;
  if (first_check_ms_ == 0) return first_run_limit;
  // A CPU device compiles at the first launch.
  return std::max(device_.info().cpu ? compile_limit : least_run_limit,
                  Seconds(first_check_ms_ / 1000 * slowest_ratio));
}

Variant Evaluator::verify(size_t lane, const Config& config, const kernels::Instance& instance) {
  const auto start = Clock::now();
  Variant variant{{config}, workload_.generate(instance.problem, config, device_.info().language)};
  work_.generating_ms += ms_since(start);

  Reply compiled = device_.compile(lane, variant.program, timeout_.value_or(compile_limit));
  variant.trial.compile_ms = compiled.busy_ms;
  if (!absorb(variant.trial, compiled, work_.compiling_ms)) return variant;
  variant.compiled = std::move(compiled.compiled);
  variant.trial.resources = variant.compiled.resources;

  const Reply checked =
      device_.check(lane, variant.program, variant.compiled, instance.dataset, run_limit());
  if (double unset = 0; absorb(variant.trial, checked, work_.running_ms)) {
    first_check_ms_.compare_exchange_strong(unset, checked.busy_ms);
  }
  return variant;
}

void Evaluator::measure(size_t lane, Variant& variant, const Dataset& dataset,
                        const Sampling& sampling) {
  if (!variant.ok()) return;
  const Reply reply = device_.measure(lane, variant.program, variant.compiled, dataset, sampling,
                                      run_limit() * runs_per_measurement);
  if (!absorb(variant.trial, reply, work_.running_ms)) return;
  variant.trial.measurement = reply.measurement;
  variant.trial.time_ms = reports::median(reply.measurement.samples_ms);
}

void run_lanes(size_t lanes, const std::function<bool(size_t)>& work) {
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  std::vector<std::jthread> threads;
  threads.reserve(lanes);
  for (size_t lane = 0; lane < lanes; ++lane) {
    threads.emplace_back([&, lane] {
      try {
        while (!failed && work(lane)) throw_if_interrupted();
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
    });
  }
  threads.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace warptune::tuner
