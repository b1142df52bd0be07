#pragma once

#include <mutex>
#include <vector>

#include "tuner/worker/cuda/api.hpp"

namespace warptune::tuner::cuda {

/// When one launch ran, in nanoseconds.
struct KernelRun {
  uint64_t start = 0;
  uint64_t end = 0;
  std::string name;
};

/// CUPTI's activity records of kernels. A process can have one, which must outlive its kernels.
class ActivityLog {
 public:
  /// `kind` is `activity::serial_kernel`, which runs one kernel at a time and leaves its code as it
  /// is, or `activity::concurrent_kernel`, which adds code to each block.
  ActivityLog(int newest_major, int kind, bool with_names);

  /// Launches are recorded, and slowed, only while the log is on. It starts off.
  void turn(bool on);

  /// The records since the last call, and whether none were lost. It does not wait for the device;
  /// `forced` also takes those of unfinished kernels.
  std::pair<std::vector<KernelRun>, bool> collect(bool forced);

 private:
  template <typename Call, typename... Arguments>
  void require(const Call& call, Arguments... arguments) const;
  static void complete_buffer(Handle context, uint32_t stream, uint8_t* buffer, size_t bytes,
                              size_t valid_bytes) noexcept;

  CuptiApi api_;
  int kind_;
  bool with_names_;
  bool on_ = false;
  /// CUPTI's callbacks may come from any thread, at any time.
  std::mutex mutex_;
  std::vector<KernelRun> runs_;
  bool damaged_ = false;
};

}  // namespace warptune::tuner::cuda
