#pragma once

#include "core/trial.hpp"
#include "tuner/worker/cuda/driver.hpp"
#include "tuner/worker/cuda/nvml_api.hpp"

namespace warptune::tuner::cuda {

/// A GPU's place on the bus, such as 0000:3B:00.0, or `MIG-` and the UUID of a MIG instance, which
/// shares that place with others. Unlike an ordinal, it is the same in every process.
std::string card_name(const Driver& driver, int ordinal);

/// Reads one GPU's sensors through NVML. It changes no setting.
class Monitor {
 public:
  /// `card` is as `card_name` gives it. Throws EnvironmentError if NVML is missing.
  explicit Monitor(const std::string& card);

  /// Since the driver was loaded. Throws EnvironmentError if the GPU has no such counter.
  double energy_j() const;

  /// With `own_context`, one of the GPU's processes is this one.
  Conditions conditions(bool own_context) const;

 private:
  template <typename Call, typename... Arguments>
  void require(const Call& call, Arguments... arguments) const;

  NvmlApi api_;
  /// The whole GPU has the sensors. Its processes are those of all its MIG instances.
  Handle device_ = nullptr;
  Handle instance_ = nullptr;
};

}  // namespace warptune::tuner::cuda
