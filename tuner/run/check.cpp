// `check`: variants against the reference, with nothing timed or stored.

#include "tuner/run/tune.hpp"
#include "tuner/run/variants.hpp"

namespace warptune::tuner {

CheckResult check(kernels::Workload& workload, const Problem& asked, const DeviceInfo& device,
                  size_t variants, const RunOptions& options) {
  Device workers(device, options.jobs);
  const Subject subject = subject_on_device(workload, asked, workers, {options});
  CheckResult result{subject.key.problem};
  std::mutex mutex;
  const auto verify = [&](size_t lane, size_t /*index*/, const Config& config) {
    const Variant variant = subject.evaluator->verify(lane, config);
    const std::lock_guard lock(mutex);
    if (variant.ok()) {
      ++result.passed;
    } else {
      result.failures.push_back(variant.trial);
    }
    return variant.ok();
  };
  // The default config goes first and alone, since it sets the deadlines of the others.
  try_variants(workload.name(), subject.space, variants, options, true, verify);
  return result;
}

}  // namespace warptune::tuner
