#include "tuner/worker/cuda/activity.hpp"

#include <cstring>

#include "core/error.hpp"

namespace warptune::tuner::cuda {
namespace {

/// Small, since CUPTI clears a new one within the first launch after each flush.
constexpr size_t record_buffer_bytes = size_t{1} << 16;

/// CUPTI's callbacks take no context.
ActivityLog* the_log = nullptr;

void request_buffer(uint8_t** buffer, size_t* bytes, size_t* most_records) noexcept {
  *buffer = static_cast<uint8_t*>(std::malloc(record_buffer_bytes));
  *bytes = *buffer == nullptr ? 0 : record_buffer_bytes;
  *most_records = 0;
}

}  // namespace

template <typename Call, typename... Arguments>
void ActivityLog::require(const Call& call, Arguments... arguments) const {
  const int error = call(arguments...);
  if (error == 0) return;
  const char* text = nullptr;
  if (api_.result_text(error, &text) != 0) text = "an unknown error";
  throw EnvironmentError("{} failed with {} ({}); close other profilers, or use --timer events",
                         call.name(), text, error);
}

ActivityLog::ActivityLog(int newest_major, int kind, bool with_names)
    : api_{Library::toolkit("cupti", newest_major)}, kind_(kind), with_names_(with_names) {
  the_log = this;
  Handle subscriber = nullptr;
  require(api_.subscribe, &subscriber, +[](void*, int, uint32_t, const void*) {}, nullptr);
  require(api_.register_callbacks, request_buffer, complete_buffer);
}

void ActivityLog::turn(bool on) {
  if (on != on_) require(on ? api_.enable : api_.disable, kind_);
  on_ = on;
}

void ActivityLog::complete_buffer(Handle /*context*/, uint32_t /*stream*/, uint8_t* buffer,
                                  size_t /*bytes*/, size_t valid_bytes) noexcept {
  ActivityLog& log = *the_log;
  const std::lock_guard lock(log.mutex_);
  void* record = nullptr;
  int result = activity::no_more_records;
  while (valid_bytes > 0 && (result = log.api_.next_record(buffer, valid_bytes, &record)) == 0) {
    activity::KernelRecord kernel = {};
    std::memcpy(&kernel.kind, record, sizeof kernel.kind);
    if (std::cmp_not_equal(kernel.kind, log.kind_)) continue;
    std::memcpy(&kernel, record, sizeof kernel);
    log.runs_.push_back(
        {kernel.start, kernel.end, log.with_names_ && kernel.name != nullptr ? kernel.name : ""});
  }
  log.damaged_ = log.damaged_ || result != activity::no_more_records;
  std::free(buffer);
}

std::pair<std::vector<KernelRun>, bool> ActivityLog::collect(bool forced) {
  require(api_.flush, forced ? activity::flush_forced : 0U);
  size_t dropped = 0;
  require(api_.dropped_records, nullptr, 0U, &dropped);
  const std::lock_guard lock(mutex_);
  return {std::exchange(runs_, {}), !std::exchange(damaged_, false) && dropped == 0};
}

}  // namespace warptune::tuner::cuda
