#pragma once

#include "kernels/workload.hpp"
#include "tuner/device/device.hpp"
#include "tuner/run/evaluator.hpp"

namespace warptune::tuner {

/// One problem of a weighted mean. The weights add up to one.
struct Leg {
  kernels::Instance instance;
  double weight = 1;
};

/// Takes configs of one workload through generating, compiling, checking and timing, each step
/// under a deadline.
class DeviceEvaluator : public Evaluator {
 public:
  /// Without a `timeout`, deadlines follow the time that the first correct variant takes.
  DeviceEvaluator(kernels::Workload& workload, Device& device, std::vector<Leg> legs,
                  std::optional<Seconds> timeout);

  size_t lanes() const override { return device_.lanes(); }
  size_t card_of(size_t lane) const override { return device_.card_of(lane); }
  std::string code_of(const Config& config) override;
  Variant verify(size_t lane, const Config& config) override;
  void measure(size_t lane, Variant& variant, const Sampling& sampling) override;
  Trial evaluate(size_t lane, const Config& config,
                 const std::function<Sampling()>& sampling) override;
  Counted profile(size_t lane, const Variant& variant, CacheState cache,
                  const std::vector<std::string>& metrics) override;
  bool prepare_further() override;
  Trial verify_further(size_t lane, const Config& config) override;

 private:
  Program generate(const Config& config, const Leg& leg);
  Variant build(size_t lane, const Config& config, const std::vector<Leg>& legs);
  void check(size_t lane, Variant& variant, const std::vector<Leg>& legs);
  Seconds run_limit() const;

  kernels::Workload& workload_;
  Device& device_;
  std::vector<Leg> legs_;
  std::vector<Leg> further_;
  std::optional<Seconds> timeout_;
  std::atomic<double> first_check_ms_ = 0;

  std::mutex mutex_;
  /// By the hash of what they ran.
  std::map<std::string, Trial> finished_;
  /// The time, and each leg's, of the fastest variant.
  std::pair<double, std::vector<double>> leader_ = {HUGE_VAL, {}};
};

/// Compiles under the usual deadline or `timeout`, and holds the arguments against the signatures.
Reply compile(Device& device, size_t lane, const Program& program, std::optional<Seconds> timeout);

/// Equal for variants that run the same code in the same way. Empty if that cannot be told.
std::string identity_of(const Variant& variant);

/// How a workload runs its reference on `device`.
kernels::Station station_on(Device& device, std::optional<Seconds> timeout);

/// Throws InputError if a user's `program` compiles, and its arguments do not fit its kernels.
void require_fitting_arguments(Device& device, const Program& program,
                               std::optional<Seconds> timeout);

}  // namespace warptune::tuner
