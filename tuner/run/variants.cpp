#include "tuner/run/variants.hpp"

#include <mutex>

#include "tuner/run/lanes.hpp"
#include "tuner/run/progress.hpp"

namespace warptune::tuner {

void try_variants(const std::string& title, const Space& space, size_t count,
                  const RunOptions& options, bool default_alone, const Attempt& attempt) {
  const auto strategy = make_strategy(space, {Method::random, options.seed});
  History history;
  Progress progress(title, 0, static_cast<size_t>(space.count(static_cast<double>(count)).valid),
                    std::nullopt);
  size_t done = 0;
  size_t failed = 0;
  std::mutex mutex;
  const auto step = [&](size_t lane) {
    std::unique_lock lock(mutex);
    const size_t index = history.size();
    if (index == count) return false;
    const std::optional<Point> point =
        index == 0 ? space.point_of(space.default_config()) : strategy->propose(history);
    if (!point) return false;
    history.add({*point});
    lock.unlock();
    const bool passed = attempt(lane, index, space.config_at(*point));
    lock.lock();
    failed += passed ? 0 : 1;
    progress.update(++done, failed, std::nullopt);
    return true;
  };
  if (!default_alone || step(0)) run_lanes(options.jobs, step);
}

}  // namespace warptune::tuner
