#pragma once

#include "tuner/worker/cuda/api.hpp"

namespace warptune::tuner::cuda {

/// The initialised driver, with errors turned into exceptions that name the failed call.
class Driver : public DriverApi {
 public:
  Driver();

  /// For calls that fail only when the machine does: throws EnvironmentError.
  template <typename Call, typename... Arguments>
  void require(const Call& call, Arguments... arguments) const {
    if (const int error = call(arguments...)) fail_environment(call.name(), error);
  }

  /// For calls that report what a kernel did, or what it asks for: throws VariantError.
  template <typename Call, typename... Arguments>
  void blame(const Call& call, Arguments... arguments) const {
    if (const int error = call(arguments...)) fail_variant(call.name(), error);
  }

  /// Such as 13 for a driver that runs CUDA 13.x.
  int major_version() const;

 private:
  std::string describe(const char* call, int error) const;
  [[noreturn]] void fail_environment(const char* call, int error) const;
  [[noreturn]] void fail_variant(const char* call, int error) const;
};

}  // namespace warptune::tuner::cuda
