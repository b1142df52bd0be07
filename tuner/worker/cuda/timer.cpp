#include "tuner/worker/cuda/timer.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::tuner::cuda {
namespace {

/// A plan of up to this many launches is queued whole before it starts. A longer one gets no
/// greater lead, since its users too must wait for the host's launches.
constexpr size_t max_held_launches = 32;
constexpr int calibration_runs = 15;
constexpr int max_flushes = 100;
constexpr const char* idle_kernel = R"(.version 7.0
.target sm_52
.address_size 64
.visible .entry idle() { ret; }
)";

std::shared_ptr<void> create_event(const Driver& driver) {
  Handle event = nullptr;
  driver.require(driver.create_event, &event, 0U);
  return {event, driver.destroy_event};
}

}  // namespace

Timer::Events::Events(const Driver& driver)
    : gate(driver), start(create_event(driver)), end(create_event(driver)) {}

void Timer::start(Timing timing) {
  if (!events_ && (timing == Timing::span || (timing != Timing::none && !with_cupti_))) {
    events_.emplace(driver_);
    if (with_cupti_) calibrate();
  }
  timing_ = timing;
  launched_.clear();
  if (traces()) {
    if (!log_) log_.emplace(driver_.major_version(), activity::serial_kernel, false);
    driver_.blame(driver_.wait, nullptr);
    log_->turn(true);
    log_->collect(false);
    return;
  }
  if (log_) log_->turn(false);
  if (timing == Timing::none) return;
  start_events();
}

void Timer::note_launches(std::span<const size_t> kernels) {
  if (timing_ == Timing::none) return;
  const bool held = launched_.size() < max_held_launches;
  launched_.insert(launched_.end(), kernels.begin(), kernels.end());
  if (!traces() && held && launched_.size() >= max_held_launches && kernels.size() == 1)
    events_->gate.open();
}

Timeline Timer::stop() {
  if (traces()) return stop_tracing();
  Timeline timeline;
  if (timing_ == Timing::none) {
    driver_.blame(driver_.wait, nullptr);
  } else {
    const double ms = std::max(0.0, stop_events() - events_->own_ms);
    timeline.add({std::nullopt, 0, static_cast<uint64_t>(ms * 1e6)});
  }
  return timeline;
}

/// What events add to a run is their time for an idle kernel, less CUPTI's.
void Timer::calibrate() {
  Handle loaded = nullptr;
  Handle idle = nullptr;
  driver_.require(driver_.load_module, &loaded, idle_kernel);
  const std::shared_ptr<void> module(loaded, driver_.unload_module);
  driver_.require(driver_.function, &idle, loaded, "idle");
  const auto typical_ms = [&](Timing timing) {
    std::vector<double> times;
    for (int run = 0; run < calibration_runs; ++run) {
      start(timing);
      driver_.require(driver_.launch, idle, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
      launched_ = {0};
      times.push_back(stop().span_ms());
    }
    return median(times);
  };
  const double traced_ms = typical_ms(Timing::each_launch);
  events_->own_ms = typical_ms(Timing::span) - traced_ms;
}

void Timer::start_events() {
  events_->gate.close();
  driver_.blame(driver_.record_event, events_->start.get(), nullptr);
}

double Timer::stop_events() {
  driver_.blame(driver_.record_event, events_->end.get(), nullptr);
  events_->gate.open();
  driver_.blame(driver_.wait, nullptr);
  float ms = 0;
  driver_.require(driver_.elapsed, &ms, events_->start.get(), events_->end.get());
  return ms;
}

Timeline Timer::stop_tracing() {
  driver_.blame(driver_.wait, nullptr);
  std::vector<KernelRun> runs;
  bool intact = true;
  // Records may reach the host a moment after their kernels have ended.
  for (int flush = 0; intact && runs.size() < launched_.size() && flush < max_flushes; ++flush) {
    const auto [more, complete] = log_->collect(false);
    append(runs, more);
    intact = complete;
  }
  if (!intact || runs.size() != launched_.size()) {
    throw VariantError(Status::launch_error,
                       fmt::format("CUPTI lost records: it gave {} for {} launches", runs.size(),
                                   launched_.size()),
                       true);
  }
  // One stream runs them in order. The names in records can be stale after a module is reloaded.
  std::ranges::stable_sort(runs, {}, &KernelRun::start);
  Timeline timeline;
  for (size_t i = 0; i < runs.size(); ++i) timeline.add({launched_[i], runs[i].start, runs[i].end});
  return timeline;
}

}  // namespace warptune::tuner::cuda
