// Holds our use of CUPTI's profiler against its headers and its host API, which needs no GPU.

#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <gtest/gtest.h>

#include "tuner/worker/cuda/profiler.hpp"

namespace warptune::tuner::cuda::profiler {
namespace {

#define EXPECT_SIZE(ours, theirs) \
  EXPECT_EQ(stated_size<ours>, CUpti_##theirs##_Params_STRUCT_SIZE) << #theirs
#define EXPECT_MEMBER(ours, our_member, theirs, their_member)                          \
  EXPECT_EQ(std::pair(offsetof(ours, our_member), sizeof(decltype(ours::our_member))), \
            std::pair(offsetof(CUpti_##theirs##_Params, their_member),                 \
                      sizeof(decltype(CUpti_##theirs##_Params::their_member))))

// NOLINTBEGIN(bugprone-sizeof-expression)
TEST(ProfilerAbi, StructsHaveTheHeadersSizes) {
  EXPECT_SIZE(Bare, Profiler_Initialize);
  EXPECT_SIZE(ChipName, Device_GetChipName);
  EXPECT_SIZE(GetImage, Profiler_GetCounterAvailability);
  EXPECT_SIZE(HostInitialize, Profiler_Host_Initialize);
  EXPECT_SIZE(Of, Profiler_Host_Deinitialize);
  EXPECT_SIZE(AddMetrics, Profiler_Host_ConfigAddMetrics);
  EXPECT_SIZE(Count, Profiler_Host_GetConfigImageSize);
  EXPECT_SIZE(GetImage, Profiler_Host_GetConfigImage);
  EXPECT_SIZE(Passes, Profiler_Host_GetNumOfPasses);
  EXPECT_SIZE(Evaluate, Profiler_Host_EvaluateToGpuValues);
  EXPECT_SIZE(Enable, RangeProfiler_Enable);
  EXPECT_SIZE(Of, RangeProfiler_Disable);
  EXPECT_SIZE(DataSize, RangeProfiler_GetCounterDataSize);
  EXPECT_SIZE(GetImage, RangeProfiler_CounterDataImage_Initialize);
  EXPECT_SIZE(SetConfig, RangeProfiler_SetConfig);
  EXPECT_SIZE(Of, RangeProfiler_Start);
  EXPECT_SIZE(Stop, RangeProfiler_Stop);
  EXPECT_SIZE(Push, RangeProfiler_PushRange);
  EXPECT_SIZE(Of, RangeProfiler_PopRange);
  EXPECT_SIZE(Count, RangeProfiler_DecodeData);
}

TEST(ProfilerAbi, MembersLieWhereTheHeadersHaveThem) {
  EXPECT_MEMBER(ChipName, chip, Device_GetChipName, pChipName);
  EXPECT_MEMBER(GetImage, bytes, Profiler_GetCounterAvailability, counterAvailabilityImageSize);
  EXPECT_MEMBER(GetImage, image, RangeProfiler_CounterDataImage_Initialize, pCounterData);
  EXPECT_MEMBER(HostInitialize, availability, Profiler_Host_Initialize, pCounterAvailabilityImage);
  EXPECT_MEMBER(Evaluate, data, Profiler_Host_EvaluateToGpuValues, pCounterDataImage);
  EXPECT_MEMBER(Evaluate, range, Profiler_Host_EvaluateToGpuValues, rangeIndex);
  EXPECT_MEMBER(Evaluate, count, Profiler_Host_EvaluateToGpuValues, numMetrics);
  EXPECT_MEMBER(Enable, context, RangeProfiler_Enable, ctx);
  EXPECT_MEMBER(DataSize, ranges, RangeProfiler_GetCounterDataSize, maxNumOfRanges);
  EXPECT_MEMBER(DataSize, nodes, RangeProfiler_GetCounterDataSize, maxNumRangeTreeNodes);
  EXPECT_MEMBER(SetConfig, config, RangeProfiler_SetConfig, pConfig);
  EXPECT_MEMBER(SetConfig, data, RangeProfiler_SetConfig, pCounterDataImage);
  EXPECT_MEMBER(SetConfig, range, RangeProfiler_SetConfig, range);
  EXPECT_MEMBER(SetConfig, replay, RangeProfiler_SetConfig, replayMode);
  EXPECT_MEMBER(SetConfig, least_level, RangeProfiler_SetConfig, minNestingLevel);
  EXPECT_MEMBER(SetConfig, pass, RangeProfiler_SetConfig, passIndex);
  EXPECT_MEMBER(Stop, done, RangeProfiler_Stop, isAllPassSubmitted);
}
// NOLINTEND(bugprone-sizeof-expression)

TEST(ProfilerAbi, ConstantsHaveTheHeadersValues) {
  const std::vector<std::pair<int, int>> pairs = {
      {user_range, CUPTI_UserRange},
      {user_replay, CUPTI_UserReplay},
      {0, CUPTI_PROFILER_TYPE_RANGE_PROFILER},
      {refusal::busy, CUPTI_ERROR_HARDWARE_BUSY},
      {refusal::virtual_device, CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED},
      {refusal::privileges, CUPTI_ERROR_INSUFFICIENT_PRIVILEGES},
      {refusal::other_profiler, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED},
      {refusal::virtual_privileges, CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES},
      {refusal::confidential, CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED},
      {refusal::mig, CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED},
      {refusal::wsl, CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED}};
  for (const auto& [ours, theirs] : pairs) EXPECT_EQ(ours, theirs);
}

TEST(ProfilerHost, KnowsEveryUsualMetricAndItsPasses) {
  const Api api{Library::toolkit("cupti", 14)};
  for (const char* chip : {"TU102", "GA100", "AD102", "GH100"}) {
    const CounterPlan plan(api, chip, nullptr, metric::usual());
    EXPECT_EQ(plan.metrics(), metric::usual()) << chip;
    EXPECT_LE(plan.passes(), 20U) << chip;
  }
  EXPECT_EQ(CounterPlan(api, "GH100", nullptr, {metric::sm_percent}).passes(), 8U);
  const CounterPlan mixed(api, "GH100", nullptr, {"dram__bytes_read", metric::dram_percent});
  EXPECT_EQ(mixed.metrics(), std::vector<std::string>{metric::dram_percent});
  EXPECT_EQ(mixed.passes(), 1U);
}

}  // namespace
}  // namespace warptune::tuner::cuda::profiler
