#pragma once

#include "core/trial.hpp"
#include "tuner/worker/cuda/driver.hpp"
#include "tuner/worker/cuda/nvml_api.hpp"

namespace warptune::tuner::cuda {

/// Such as 0000:3B:00.0. Unlike an ordinal, it is the same in every process.
std::string bus_id(const Driver& driver, int ordinal);

/// Reads one GPU's sensors through NVML. It changes no setting.
class Monitor {
 public:
  /// Throws EnvironmentError if NVML is missing.
  explicit Monitor(const std::string& bus);

  /// Since the driver was loaded. Throws EnvironmentError if the GPU has no such counter.
  double energy_j() const;

  /// With `own_context`, one of the GPU's processes is this one.
  Conditions conditions(bool own_context) const;

 private:
  template <typename Call, typename... Arguments>
  void require(const Call& call, Arguments... arguments) const;

  NvmlApi api_;
  Handle device_ = nullptr;
};

}  // namespace warptune::tuner::cuda
