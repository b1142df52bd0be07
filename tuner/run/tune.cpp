#include "tuner/run/tune.hpp"

#include <deque>

#include "tuner/run/lanes.hpp"
#include "tuner/run/progress.hpp"

namespace warptune::tuner {
namespace {

/// Runs a search until it ends, or until only the time for its final is left.
void search(Tuning& tuning, const TuneOptions& options, Clock::time_point start) {
  Progress progress(tuning.study().key.workload.name, tuning.tally().evaluations, tuning.total(),
                    options.time);
  std::mutex mutex;
  const auto begin = [&] {
    // The final never gets more than half of all.
    if (options.time && tuning.tally().evaluations > 0 &&
        Clock::now() + std::min(*options.time / 2, tuning.time_to_finish()) >=
            start + *options.time)
      tuning.stop(Stop::time);
    return tuning.begin();
  };
  const auto complete = [&](size_t lane, const std::optional<Tuning::Ticket>& ticket) {
    if (!ticket) return false;
    tuning.complete(lane, *ticket);
    const std::lock_guard lock(mutex);
    const Tuning::Tally tally = tuning.tally();
    progress.update(tally.evaluations, tally.failed, tally.best_ms);
    return true;
  };
  // The default config goes first and alone, since it sets the deadlines of the others.
  if (!complete(0, begin())) return;
  if (!tuning.subject().replayed)
    return run_lanes(tuning.subject().evaluator->lanes(),
                     [&](size_t lane) { return complete(lane, begin()); });
  // A replay keeps as many trials under way as a device would, and ends them in order.
  for (std::deque<std::optional<Tuning::Ticket>> waiting;; waiting.pop_front()) {
    while (waiting.size() < options.run.jobs) waiting.push_back(begin());
    if (!complete(0, waiting.front())) return;
    throw_if_interrupted();
  }
}

TuneResult run(const std::function<Subject()>& prepare, const TuneOptions& options) {
  const auto start = Clock::now();
  if (std::filesystem::exists(options.database)) db::Database(options.database, false);
  Subject subject = prepare();
  db::Database database(options.database, true);
  Tuning tuning(std::move(subject), database, options);
  const Evaluator& evaluator = *tuning.subject().evaluator;
  std::map<std::string, double> spent_ms;
  bool interrupted = false;
  try {
    const auto first_trial = Clock::now();
    search(tuning, options, start);
    const Work& work = evaluator.work();
    spent_ms = {{"search", ms_since(first_trial)},
                {"generating", work.generating_ms},
                {"compiling", work.compiling_ms},
                {"running", work.running_ms}};
    tuning.finish(0, evaluator.lanes());
  } catch (const Interrupted&) {
    interrupted = true;
  }
  TuneResult result = result_of(tuning, database);
  result.spent_ms = spent_ms;
  if (interrupted) result.tally.stop = Stop::interrupted;
  return result;
}

}  // namespace

TuneResult result_of(const Tuning& tuning, const db::Database& database) {
  const db::Study& study = tuning.study();
  const Work& work = tuning.subject().evaluator->work();
  return {study,
          db::verdict_of(database, study, tuning.subject().objective.name()),
          tuning.tally(),
          database.count_statuses(study.id),
          database.failures(study.id),
          tuning.precedents(),
          work.timed_runs,
          work.twins};
}

TuneResult tune(kernels::Workload& workload, const Problem& asked, const DeviceInfo& device,
                const TuneOptions& options) {
  Device workers(device, options.run.jobs);
  return run([&] { return subject_on_device(workload, asked, workers, options); }, options);
}

TuneResult replay(const std::string& path, const Problem& asked, const TuneOptions& options) {
  return run([&] { return subject_from_recording(path, asked, options); }, options);
}

}  // namespace warptune::tuner
