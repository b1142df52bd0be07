#pragma once

#include <mutex>

#include "core/process.hpp"
#include "tuner/run/evaluator.hpp"

namespace warptune::tuner {

/// Times one config now and then on each card, to catch a drift of the device, and tells which
/// trials must be measured again because of it. Threads may share it.
class Sentinel {
 public:
  struct Finding {
    Trial reading;
    /// Measured while the device was off its usual speed, to which it has now returned.
    std::vector<Config> tainted;
    /// The device has settled at another speed, so the leaders' times are out of date too.
    bool shifted = false;
  };

  Sentinel(Evaluator& evaluator, Seconds period, CacheState cache)
      : evaluator_(evaluator), period_(period), cache_(cache) {}

  /// Notes a trial that has passed. The first is the sentinel.
  void note(size_t lane, const Trial& trial);

  /// Takes a reading on the lane's card if one is due. With `last`, a drift can wait no longer.
  std::optional<Finding> look(size_t lane, bool last);

 private:
  struct Card {
    Clock::time_point due;
    bool busy = false;
    double usual_ms = 0;
    double spread = 0;
    int readings_off = 0;
    /// Since the last reading at the usual speed.
    std::vector<Config> recent;
  };

  Evaluator& evaluator_;
  Seconds period_;
  CacheState cache_;
  std::mutex mutex_;
  std::optional<Config> config_;
  std::map<size_t, Card> cards_;
};

}  // namespace warptune::tuner
