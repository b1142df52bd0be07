#include "tuner/run/tune.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "tuner/run/final.hpp"
#include "tuner/run/progress.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune::tuner {
namespace {

/// A variant this many times slower than the best gets no more samples.
constexpr double hopeless_ratio = 2;

/// Hands out configs: the default first, then the strategy's, each once, up to a limit.
class Proposer {
 public:
  Proposer(const Space& space, const std::string& strategy, uint64_t seed,
           std::optional<size_t> limit)
      : space_(space), strategy_(make_strategy(strategy, space, seed)), limit_(limit) {}

  History& history() { return history_; }

  std::optional<Config> next() {
    if (limit_ && history_.size() >= *limit_) return std::nullopt;
    std::optional<Config> config = history_.contains(space_.default_config())
                                       ? strategy_->propose(history_)
                                       : space_.default_config();
    if (config) history_.add(*config);
    return config;
  }

  /// How many configs there will have been at the end, given `outside` that the space lacks.
  std::optional<size_t> total(size_t outside) const {
    constexpr double countless = 1e9;
    const Space::Count count = space_.count(limit_ ? static_cast<double>(*limit_) : countless);
    if (!count.exact || count.valid >= countless) return limit_;
    return std::min(limit_.value_or(SIZE_MAX), static_cast<size_t>(count.valid) + outside);
  }

 private:
  const Space& space_;
  std::unique_ptr<Strategy> strategy_;
  std::optional<size_t> limit_;
  History history_;
};

/// The default config goes first and alone, since it sets the deadlines of the others.
void run_trials(size_t lanes, const std::function<bool(size_t)>& trial) {
  if (trial(0)) run_lanes(lanes, trial);
}

/// Refuses a problem that the device cannot hold, before its data is made.
kernels::Instance make_instance(kernels::Workload& workload, const Problem& problem,
                                const Program& program, const DeviceInfo& device) {
  double bytes = 0;
  for (const Buffer& buffer : program.buffers) {
    const int copies = buffer.role == Role::inout ? 2 : 1;
    bytes += copies * static_cast<double>(buffer.bytes.evaluate(program.sizes));
  }
  const auto memory = static_cast<double>(device.platform.memory_bytes);
  if (bytes > memory) {
    throw EnvironmentError("{} needs {:.1f} GB, but {} has {:.1f} GB; use a smaller --size",
                           to_text(problem), bytes / 1e9, device.name(), memory / 1e9);
  }
  return {problem, workload.dataset(problem)};
}

/// The state that the lanes of one search share.
class Search {
 public:
  Search(Proposer& proposer, Evaluator& evaluator, const kernels::Instance& instance,
         db::Database& database, const db::Run& run, const TuneOptions& options, TuneResult& result)
      : proposer_(proposer),
        evaluator_(evaluator),
        instance_(instance),
        database_(database),
        run_(run),
        options_(options),
        result_(result) {}

  void run(const Space& space, Deadline deadline) {
    size_t outside = 0;
    database_.for_each_trial(run_.study, [&](const db::StoredTrial& trial) {
      proposer_.history().add(trial.config);
      outside += space.contains(trial.config) ? 0 : 1;
      count(trial.status, trial.time_ms);
    });
    Progress progress(result_.study.key.workload.name, result_.evaluations,
                      proposer_.total(outside), options_.time);
    const auto start = Clock::now();
    run_trials(evaluator_.device().lanes(),
               [&](size_t lane) { return step(lane, deadline, progress); });
    const Work& work = evaluator_.work();
    result_.spent_ms = {{"search", ms_since(start)},
                        {"generating", work.generating_ms},
                        {"compiling", work.compiling_ms},
                        {"running", work.running_ms}};
  }

 private:
  void count(Status status, double time_ms) {
    ++result_.evaluations;
    if (status == Status::ok) {
      best_ms_ = std::min(best_ms_.value_or(time_ms), time_ms);
    } else {
      ++failed_;
    }
  }

  /// Keeps back time for the final, but never more than half of all.
  bool time_is_up(Deadline deadline) const {
    if (!options_.time || result_.evaluations == 0) return false;
    const Seconds kept =
        std::min(*options_.time / 2, final_duration(best_ms_.value_or(0), verify_ms_));
    return Clock::now() + kept >= deadline;
  }

  bool step(size_t lane, Deadline deadline, Progress& progress) {
    std::unique_lock lock(mutex_);
    const std::optional<Config> config = time_is_up(deadline) ? std::nullopt : proposer_.next();
    if (!config) return false;
    const Sampling sampling{.cache = options_.cache,
                            .hopeless_ms = hopeless_ratio * best_ms_.value_or(0)};
    lock.unlock();

    Variant variant = evaluator_.verify(lane, *config, instance_);
    evaluator_.measure(lane, variant, instance_.dataset, sampling);
    const Trial& trial = variant.trial;

    lock.lock();
    database_.add_trial(run_, trial);
    count(trial.status, trial.time_ms);
    ++result_.new_evaluations;
    verify_ms_ = evaluator_.work().compiling_ms / static_cast<double>(result_.new_evaluations);
    if (!variant.ok() && result_.first_failure.empty()) result_.first_failure = trial.log;
    progress.update(result_.evaluations, failed_, best_ms_);
    return true;
  }

  Proposer& proposer_;
  Evaluator& evaluator_;
  const kernels::Instance& instance_;
  db::Database& database_;
  const db::Run& run_;
  const TuneOptions& options_;
  TuneResult& result_;
  std::mutex mutex_;
  std::optional<double> best_ms_;
  size_t failed_ = 0;
  double verify_ms_ = 0;
};

}  // namespace

TuneResult tune(kernels::Workload& workload, const Problem& asked, const DeviceInfo& device,
                const TuneOptions& options) {
  const Deadline deadline = Clock::now() + options.time.value_or(Seconds(0));
  if (std::filesystem::exists(options.database)) db::Database(options.database, false);
  const Problem problem = workload.resolve(asked, kernels::Need::data);
  const Space whole(workload.space(problem, device.limits));
  const Space space(fix(whole.definition(), options.run.fixed));
  Proposer proposer(space, options.strategy, options.run.seed, options.evaluations);
  const Program usual = workload.generate(problem, space.default_config(), device.language);
  const kernels::Instance instance = make_instance(workload, problem, usual, device);
  if (count_launches(usual) == 0) {
    throw InputError("with {} there is no work, and so nothing to time", to_text(problem));
  }

  db::Database database(options.database, true);
  const Key key{workload.id(), problem, device.platform, options.cache};
  const db::Run run = database.begin_run(
      key, whole,
      {device.driver, options.command, options.strategy, static_cast<int64_t>(options.run.seed)});
  TuneResult result{{run.study, key, whole.default_config()}};
  Device workers(device, options.run.jobs);
  Evaluator evaluator(workload, workers, options.run.timeout);
  try {
    Search(proposer, evaluator, instance, database, run, options, result).run(space, deadline);
    hold_final(workload, evaluator, instance, options.cache, database, run, whole.default_config());
  } catch (const Interrupted&) {
    result.interrupted = true;
  }
  result.verdict = db::verdict_of(database, result.study);
  result.statuses = database.count_statuses(run.study);
  return result;
}

CheckResult check(kernels::Workload& workload, const Problem& asked, const DeviceInfo& device,
                  size_t variants, const RunOptions& options) {
  CheckResult result{workload.resolve(asked, kernels::Need::data)};
  const Space space(fix(workload.space(result.problem, device.limits), options.fixed));
  const kernels::Instance instance = make_instance(
      workload, result.problem,
      workload.generate(result.problem, space.default_config(), device.language), device);
  Proposer proposer(space, "random", options.seed, variants);
  Device workers(device, options.jobs);
  Evaluator evaluator(workload, workers, options.timeout);
  Progress progress(workload.id().name, 0, proposer.total(0), std::nullopt);
  std::mutex mutex;
  run_trials(workers.lanes(), [&](size_t lane) {
    std::unique_lock lock(mutex);
    const std::optional<Config> config = proposer.next();
    if (!config) return false;
    lock.unlock();
    const Variant variant = evaluator.verify(lane, *config, instance);
    lock.lock();
    if (variant.ok()) {
      ++result.passed;
    } else {
      result.failures.push_back(variant.trial);
    }
    progress.update(result.passed + result.failures.size(), result.failures.size(), std::nullopt);
    return true;
  });
  return result;
}

}  // namespace warptune::tuner
