// Stands in for CUPTI's profiler. It takes three passes, insists on the order of the calls, and
// describes a kernel that is bound by memory. Its values are not a GPU's.

#include <cmath>

#include "core/counters.hpp"
#include "core/text.hpp"
#include "tests/support/doubles/doubles.hpp"
#include "tuner/worker/cuda/profiler_api.hpp"

using namespace doubles;
using namespace profiler;

namespace {

constexpr int invalid_parameter = 1;
constexpr int invalid_operation = 7;
constexpr size_t passes = 3;

enum State : unsigned char { off, ready, enabled, cleared, stopped, started, in_range, decoded };
State state = off;
size_t passes_made = 0;

int move(const char* call, State from, State to) {
  return fault(call) != 0 ? fault(call) : state != from ? invalid_operation : give(&state, to);
}

double value_of(const std::string& name) {
  const Counters known = {{metric::dram_percent, 88},
                          {metric::sm_percent, 12},
                          {metric::occupancy_percent, 70},
                          {metric::l1_hit_percent, NAN},
                          {metric::dram_bytes, 4000},
                          {metric::peak_bytes_per_cycle, 1000},
                          {metric::dram_hertz, 2e9},
                          {metric::sm_hertz, 1e9},
                          {metric::executed("ffma"), 500},
                          {metric::peak_per_cycle("ffma"), 1e4},
                          {"threads__launched.sum", latest_threads()}};
  return known.contains(name) ? known.at(name) : 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
WARPTUNE_PROFILER_API(DECLARE)
extern "C" {

int cuptiProfilerInitialize(Bare* /*p*/) { return fault(__func__) + give(&state, ready); }
int cuptiDeviceGetChipName(ChipName* p) { return give(&p->chip, "DOUBLE"); }
int cuptiProfilerGetCounterAvailability(GetImage* p) {
  return fault(__func__) + give(&p->bytes, 8);
}
int cuptiProfilerHostInitialize(HostInitialize* p) { return give(&p->object, &state); }
int cuptiProfilerHostDeinitialize(Of* /*p*/) { return 0; }
int cuptiProfilerHostGetConfigImageSize(Count* p) { return give(&p->count, 8); }
int cuptiProfilerHostGetConfigImage(GetImage* p) { return give(p->image + 7, 1); }
int cuptiProfilerHostGetNumOfPasses(Passes* p) { return give(&p->passes, passes); }

int cuptiProfilerHostConfigAddMetrics(AddMetrics* p) {
  for (size_t i = 0; i < p->count; ++i) {
    if (!contains(p->names[i], ".") || contains(p->names[i], "_dfma_")) return invalid_parameter;
  }
  return 0;
}

int cuptiRangeProfilerEnable(Enable* p) {
  passes_made = 0;
  return give(&p->object, &state) + move(__func__, ready, enabled);
}
int cuptiRangeProfilerDisable(Of* /*p*/) { return give(&state, ready); }
int cuptiRangeProfilerGetCounterDataSize(DataSize* p) { return give(&p->bytes, 8); }
int cuptiRangeProfilerCounterDataImageInitialize(GetImage* /*p*/) {
  return move(__func__, enabled, cleared);
}
int cuptiRangeProfilerSetConfig(SetConfig* /*p*/) { return move(__func__, cleared, stopped); }
int cuptiRangeProfilerStart(Of* /*p*/) { return move(__func__, stopped, started); }
int cuptiRangeProfilerPushRange(Push* /*p*/) { return move(__func__, started, in_range); }
int cuptiRangeProfilerPopRange(Of* /*p*/) { return move(__func__, in_range, started); }

int cuptiRangeProfilerStop(Stop* p) {
  p->done = ++passes_made == passes ? 1 : 0;
  return move(__func__, started, stopped);
}

int cuptiRangeProfilerDecodeData(Count* /*p*/) {
  return passes_made == passes ? move(__func__, stopped, decoded) : invalid_operation;
}

int cuptiProfilerHostEvaluateToGpuValues(Evaluate* p) {
  for (size_t i = 0; i < p->count; ++i) p->values[i] = value_of(p->names[i]);
  return move(__func__, decoded, decoded);
}
}
// NOLINTEND(readability-identifier-naming)
