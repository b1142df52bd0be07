// `check`: variants against the reference, with nothing timed or stored.

#include "tuner/run/lanes.hpp"
#include "tuner/run/progress.hpp"
#include "tuner/run/tune.hpp"

namespace warptune::tuner {

CheckResult check(kernels::Workload& workload, const Problem& asked, const DeviceInfo& device,
                  size_t variants, const RunOptions& options) {
  Device workers(device, options.jobs);
  const Subject subject = subject_on_device(workload, asked, workers, {options});
  const Space& space = subject.space;
  const auto strategy = make_strategy(space, {Method::random, options.seed});
  History history;
  CheckResult result{subject.key.problem};
  Progress progress(workload.name(), 0,
                    static_cast<size_t>(space.count(static_cast<double>(variants)).valid),
                    std::nullopt);
  std::mutex mutex;
  const auto step = [&](size_t lane) {
    std::unique_lock lock(mutex);
    if (history.size() == variants) return false;
    const std::optional<Point> point =
        history.size() == 0 ? space.point_of(space.default_config()) : strategy->propose(history);
    if (!point) return false;
    history.add({*point});
    lock.unlock();
    const Variant variant = subject.evaluator->verify(lane, space.config_at(*point));
    lock.lock();
    if (variant.ok()) {
      ++result.passed;
    } else {
      result.failures.push_back(variant.trial);
    }
    progress.update(result.passed + result.failures.size(), result.failures.size(), std::nullopt);
    return true;
  };
  // The default config goes first and alone, since it sets the deadlines of the others.
  if (step(0)) run_lanes(workers.lanes(), step);
  return result;
}

}  // namespace warptune::tuner
