#include "tuner/worker/cuda/timers.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "tuner/worker/cuda/activity.hpp"

namespace warptune::tuner::cuda {
namespace {

class CuptiTimer : public Timer {
 public:
  explicit CuptiTimer(const Driver& driver)
      : driver_(driver), log_(driver.major_version(), false) {}

  void start() override { collect(); }

  Timeline stop(const std::vector<size_t>& kernels) override {
    auto [intervals, complete] = collect();
    if (!complete || intervals.size() != kernels.size()) {
      throw VariantError(Status::launch_error,
                         fmt::format("CUPTI lost records: it gave {} for {} launches",
                                     intervals.size(), kernels.size()),
                         true);
    }
    // One stream runs them in order. The names in records can be stale after a module is reloaded.
    std::ranges::stable_sort(intervals, {}, &KernelRun::start);
    Timeline timeline;
    for (size_t i = 0; i < kernels.size(); ++i) {
      timeline.add({kernels[i], intervals[i].start, intervals[i].end});
    }
    return timeline;
  }

 private:
  std::pair<std::vector<KernelRun>, bool> collect() {
    driver_.blame(driver_.wait, nullptr);
    return log_.collect(false);
  }

  const Driver& driver_;
  ActivityLog log_;
};

class EventTimer : public Timer {
 public:
  explicit EventTimer(const Driver& driver) : driver_(driver), start_(create()), end_(create()) {}

  void start() override { driver_.require(driver_.record_event, start_.get(), nullptr); }

  Timeline stop(const std::vector<size_t>& /*kernels*/) override {
    driver_.blame(driver_.record_event, end_.get(), nullptr);
    driver_.blame(driver_.wait, nullptr);
    float ms = 0;
    driver_.require(driver_.elapsed, &ms, start_.get(), end_.get());
    Timeline timeline;
    timeline.add({std::nullopt, 0, static_cast<uint64_t>(double{ms} * 1e6)});
    return timeline;
  }

 private:
  std::shared_ptr<void> create() const {
    Handle event = nullptr;
    driver_.require(driver_.create_event, &event, 0U);
    return {event, driver_.destroy_event};
  }

  const Driver& driver_;
  std::shared_ptr<void> start_;
  std::shared_ptr<void> end_;
};

}  // namespace

std::unique_ptr<Timer> cupti_timer(const Driver& driver) {
  return std::make_unique<CuptiTimer>(driver);
}

std::unique_ptr<Timer> event_timer(const Driver& driver) {
  return std::make_unique<EventTimer>(driver);
}

}  // namespace warptune::tuner::cuda
