#pragma once

#include "tuner/device/protocol.hpp"
#include "tuner/worker/cuda/api.hpp"

namespace warptune::tuner::cuda {

/// The run-time compiler. It needs no driver.
class Nvrtc {
 public:
  explicit Nvrtc(int newest_major);

  /// Such as "nvrtc 13.0".
  std::string name() const;
  /// `architecture` is a number such as 90.
  bool supports(int architecture) const;
  /// Makes a cubin for `target`, such as "sm_90". Throws VariantError with the compiler's log.
  Compiled compile(const std::string& source, const std::string& target) const;

 private:
  NvrtcApi api_;
  int major_ = 0;
  int minor_ = 0;
};

/// Reads what `ptxas -v` says of each kernel.
std::vector<Resources> parse_resources(const std::string& log);

}  // namespace warptune::tuner::cuda
