#pragma once

// CUPTI's profiler host API and range profiler. Each function takes one struct, which starts with
// its own size. tests/tuner/profiler_abi_test.cpp holds each against the Toolkit's headers.

#include "tuner/worker/cuda/api.hpp"

namespace warptune::tuner::cuda::profiler {

constexpr int user_range = 2;
constexpr int user_replay = 3;

struct Head {
  size_t size = 0;
  void* reserved = nullptr;
};

struct Bare {
  Head head;
};

/// A host object or a range profiler.
struct Of {
  Head head;
  Handle object;
};

struct ChipName {
  Head head;
  size_t device;
  const char* chip;
};

/// The counters that a context has; the image of a host object's config.
struct GetImage {
  Head head;
  Handle object;
  size_t bytes;
  uint8_t* image;
};

struct HostInitialize {
  Head head;
  /// Zero is the range profiler.
  int type;
  const char* chip;
  const uint8_t* availability;
  Handle object;
};

struct AddMetrics {
  Head head;
  Handle object;
  const char** names;
  size_t count;
};

/// The size of a config's image; the ranges that were dropped.
struct Count {
  Head head;
  Handle object;
  size_t count;
};

struct Passes {
  Head head;
  size_t bytes;
  uint8_t* image;
  size_t passes;
};

struct Evaluate {
  Head head;
  Handle object;
  const uint8_t* data;
  size_t bytes;
  size_t range;
  const char** names;
  size_t count;
  double* values;
};

struct Enable {
  Head head;
  Handle context;
  Handle object;
};

struct DataSize {
  Head head;
  Handle object;
  const char** names;
  size_t count;
  size_t ranges;
  uint32_t nodes;
  size_t bytes;
};

struct SetConfig {
  Head head;
  Handle object;
  size_t config_bytes;
  const uint8_t* config;
  size_t data_bytes;
  uint8_t* data;
  int range = user_range;
  int replay = user_replay;
  size_t ranges_per_pass = 1;
  uint16_t levels = 1;
  uint16_t least_level = 1;
  size_t pass = 0;
  uint16_t target_level = 1;
};

struct Stop {
  Head head;
  Handle object;
  size_t pass;
  size_t target_level;
  uint8_t done;
};

struct Push {
  Head head;
  Handle object;
  const char* name;
};

/// CUPTI counts a struct to the end of its last member.
template <typename Parameters>
constexpr size_t stated_size = sizeof(Parameters);
template <>
inline constexpr size_t stated_size<SetConfig> =
    offsetof(SetConfig, target_level) + sizeof(uint16_t);
template <>
inline constexpr size_t stated_size<Stop> = offsetof(Stop, done) + sizeof(uint8_t);

#define WARPTUNE_PROFILER_API(X)                                                   \
  X(initialize, cuptiProfilerInitialize, profiler::Bare*)                          \
  X(chip_name, cuptiDeviceGetChipName, profiler::ChipName*)                        \
  X(availability, cuptiProfilerGetCounterAvailability, profiler::GetImage*)        \
  X(open_host, cuptiProfilerHostInitialize, profiler::HostInitialize*)             \
  X(close_host, cuptiProfilerHostDeinitialize, profiler::Of*)                      \
  X(add_metrics, cuptiProfilerHostConfigAddMetrics, profiler::AddMetrics*)         \
  X(config_size, cuptiProfilerHostGetConfigImageSize, profiler::Count*)            \
  X(config, cuptiProfilerHostGetConfigImage, profiler::GetImage*)                  \
  X(passes, cuptiProfilerHostGetNumOfPasses, profiler::Passes*)                    \
  X(evaluate, cuptiProfilerHostEvaluateToGpuValues, profiler::Evaluate*)           \
  X(enable, cuptiRangeProfilerEnable, profiler::Enable*)                           \
  X(disable, cuptiRangeProfilerDisable, profiler::Of*)                             \
  X(data_size, cuptiRangeProfilerGetCounterDataSize, profiler::DataSize*)          \
  X(clear_data, cuptiRangeProfilerCounterDataImageInitialize, profiler::GetImage*) \
  X(set_config, cuptiRangeProfilerSetConfig, profiler::SetConfig*)                 \
  X(start, cuptiRangeProfilerStart, profiler::Of*)                                 \
  X(stop, cuptiRangeProfilerStop, profiler::Stop*)                                 \
  X(push, cuptiRangeProfilerPushRange, profiler::Push*)                            \
  X(pop, cuptiRangeProfilerPopRange, profiler::Of*)                                \
  X(decode, cuptiRangeProfilerDecodeData, profiler::Count*)

struct Api {
  Library library;
  WARPTUNE_PROFILER_API(WARPTUNE_API_MEMBER)
};

/// Why a machine gives no counters.
namespace refusal {
constexpr int busy = 26;
constexpr int virtual_device = 33;
constexpr int privileges = 35;
constexpr int other_profiler = 39;
constexpr int virtual_privileges = 40;
constexpr int confidential = 41;
constexpr int mig = 43;
constexpr int wsl = 45;
}  // namespace refusal

}  // namespace warptune::tuner::cuda::profiler
