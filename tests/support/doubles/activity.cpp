// Stands in for CUPTI's activity records. Their times are the interpreter's model, not a GPU's.
//
// CUDA_DOUBLE_FAULT may be `lose_record:1` or `zero_time:1`, which spoil the records.

#include <cstring>
#include <set>

#include "tests/support/doubles/doubles.hpp"
#include "tests/support/sass/hooks.hpp"

using namespace doubles;

namespace {

struct Tracing {
  RequestBuffer request = nullptr;
  CompleteBuffer complete = nullptr;
  /// The kind of record that is enabled, or zero.
  uint32_t kind = 0;
  std::vector<activity::KernelRecord> records;
  /// A record's name must outlive its module.
  std::set<std::string> names;
  size_t dropped = 0;
};

/// Never destroyed, since a tool flushes while the process ends.
Tracing& tracing = *new Tracing;

void record(const std::string& kernel, uint64_t start_ns, uint64_t end_ns) {
  if (tracing.kind == 0) return;
  if (fault("zero_time") != 0) start_ns = end_ns = 0;
  if (fault("lose_record") != 0) {
    ++tracing.dropped;
    return;
  }
  tracing.records.push_back(
      {tracing.kind, {}, start_ns, end_ns, {}, tracing.names.insert(kernel).first->c_str()});
}

void record_launch(const sass::Launch& launch, double start_us, double end_us) {
  const auto start_ns = static_cast<uint64_t>(start_us * 1000);
  record(launch.kernel->symbol, start_ns,
         start_ns + static_cast<uint64_t>((end_us - start_us) * 1000));
}

[[maybe_unused]] const auto& attached = sass::hooks().observers.emplace_back(record_launch);

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
WARPTUNE_CUPTI_API(DECLARE)
extern "C" {

/// For a test's program, in place of a launch and a wait. A millisecond passes before each.
void cuda_double_pretend(const char* kernel, uint64_t ns) {
  static uint64_t end = 0;
  const uint64_t start = end + 1'000'000;
  end = start + ns;
  record(kernel, start, end);
}

int cuptiGetResultString(int /*code*/, const char** text) {
  return give(text, "CUPTI_ERROR_PLANTED");
}

int cuptiActivityEnable(int kind) { return give(&tracing.kind, kind); }

int cuptiActivityDisable(int /*kind*/) { return give(&tracing.kind, 0); }

int cuptiSubscribe(Handle* /*subscriber*/, void (* /*callback*/)(void*, int, uint32_t, const void*),
                   void* /*data*/) {
  return fault(__func__);
}

int cuptiActivityRegisterCallbacks(RequestBuffer request, CompleteBuffer complete) {
  return give(&tracing.request, request) + give(&tracing.complete, complete);
}

/// Delivers the records in reverse, a few to a buffer, as nothing promises better.
int cuptiActivityFlushAll(uint32_t /*flags*/) {
  for (auto& records = tracing.records; !records.empty();) {
    uint8_t* buffer = nullptr;
    size_t bytes = 0;
    size_t most = 0;
    tracing.request(&buffer, &bytes, &most);
    size_t used = 0;
    for (; !records.empty() && used < 3 * sizeof records[0];
         used += sizeof records[0], records.pop_back()) {
      std::memcpy(buffer + used, &records.back(), sizeof records[0]);
    }
    tracing.complete(nullptr, 0, buffer, bytes, used);
  }
  return 0;
}

int cuptiActivityGetNextRecord(uint8_t* buffer, size_t bytes, void** record) {
  uint8_t* next =
      *record == nullptr ? buffer : static_cast<uint8_t*>(*record) + sizeof(activity::KernelRecord);
  return next < buffer + bytes ? give(record, next) : activity::no_more_records;
}

int cuptiActivityGetNumDroppedRecords(Handle /*context*/, uint32_t /*stream*/, size_t* dropped) {
  return give(dropped, std::exchange(tracing.dropped, 0));
}
}
// NOLINTEND(readability-identifier-naming)
