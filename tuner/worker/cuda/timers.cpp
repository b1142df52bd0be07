#include "tuner/worker/cuda/timers.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "core/error.hpp"

namespace warptune::tuner::cuda {
namespace {

constexpr size_t record_buffer_bytes = size_t{1} << 20;

/// CUPTI's callbacks take no context and may come from any thread, at any time.
struct Inbox {
  const CuptiApi* api = nullptr;
  std::mutex mutex;
  std::vector<Interval> intervals;
  bool damaged = false;
};

Inbox& inbox() {
  static Inbox instance;
  return instance;
}

void request_buffer(uint8_t** buffer, size_t* bytes, size_t* most_records) noexcept {
  *buffer = static_cast<uint8_t*>(std::malloc(record_buffer_bytes));
  *bytes = *buffer == nullptr ? 0 : record_buffer_bytes;
  *most_records = 0;
}

void complete_buffer(Handle /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*bytes*/,
                     size_t valid_bytes) noexcept {
  Inbox& box = inbox();
  const std::lock_guard lock(box.mutex);
  void* record = nullptr;
  int result = activity::no_more_records;
  while (valid_bytes > 0 && (result = box.api->next_record(buffer, valid_bytes, &record)) == 0) {
    activity::KernelRecord kernel = {};
    std::memcpy(&kernel.kind, record, sizeof kernel.kind);
    if (kernel.kind != activity::concurrent_kernel) continue;
    std::memcpy(&kernel, record, sizeof kernel);
    box.intervals.push_back({0, kernel.start, kernel.end});
  }
  box.damaged = box.damaged || result != activity::no_more_records;
  std::free(buffer);
}

class CuptiTimer : public Timer {
 public:
  explicit CuptiTimer(const Driver& driver)
      : driver_(driver), api_{Library::toolkit("cupti", driver.major_version())} {
    inbox().api = &api_;
    Handle subscriber = nullptr;
    require(api_.subscribe, &subscriber, +[](void*, int, uint32_t, const void*) {}, nullptr);
    require(api_.register_callbacks, request_buffer, complete_buffer);
    require(api_.enable, activity::concurrent_kernel);
  }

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
    std::ranges::stable_sort(intervals, {}, &Interval::start);
    Timeline timeline;
    for (size_t i = 0; i < kernels.size(); ++i) {
      timeline.add({kernels[i], intervals[i].start, intervals[i].end});
    }
    return timeline;
  }

 private:
  template <typename Call, typename... Arguments>
  void require(const Call& call, Arguments... arguments) const {
    const int error = call(arguments...);
    if (error == 0) return;
    const char* text = nullptr;
    if (api_.result_text(error, &text) != 0) text = "an unknown error";
    throw EnvironmentError("{} failed with {} ({}); close other profilers, or use --timer events",
                           call.name(), text, error);
  }

  /// The records since the last call, and whether none were lost. Flushing alone does not wait.
  std::pair<std::vector<Interval>, bool> collect() const {
    driver_.blame(driver_.wait, nullptr);
    require(api_.flush, 0U);
    size_t dropped = 0;
    require(api_.dropped_records, nullptr, 0U, &dropped);
    const std::lock_guard lock(inbox().mutex);
    return {std::exchange(inbox().intervals, {}),
            !std::exchange(inbox().damaged, false) && dropped == 0};
  }

  const Driver& driver_;
  CuptiApi api_;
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
