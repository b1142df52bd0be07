#include "tuner/worker/cuda/profiler.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::tuner::cuda {
namespace {

using namespace profiler;

std::string reason_for(int error) {
  switch (error) {
    case refusal::privileges:
    case refusal::virtual_privileges:
      return "the driver lets only administrators read counters (ERR_NVGPUCTRPERM). The machine's "
             "owner can set NVreg_RestrictProfilingToAdminUsers=0, or give a container "
             "CAP_SYS_ADMIN";
    case refusal::busy:
    case refusal::other_profiler:
      return "another profiler, such as Nsight or DCGM, has the counters";
    case refusal::virtual_device: return "this virtual GPU has no counters";
    case refusal::confidential: return "confidential computing allows no counters";
    case refusal::mig: return "this MIG instance has no counters";
    case refusal::wsl: return "there are no counters under this WSL";
    default: return "CUPTI cannot count on this GPU and driver";
  }
}

template <typename Parameters>
int attempt(const Function<int(Parameters*)>& function, Parameters& parameters) {
  parameters.head.size = stated_size<Parameters>;
  return function(&parameters);
}

/// Returns the parameters as the function has filled them in.
template <typename Parameters>
Parameters call(const Function<int(Parameters*)>& function,
                std::type_identity_t<Parameters> parameters) {
  if (const int error = attempt(function, parameters))
    throw EnvironmentError("{} ({} gave {})", reason_for(error), function.name(), error);
  return parameters;
}

std::shared_ptr<void> owned(Handle object, const Function<int(Of*)>& release) {
  return {object, [&release](Handle ours) {
            Of parameters{{}, ours};
            attempt(release, parameters);
          }};
}

std::vector<const char*> pointers_to(const std::vector<std::string>& names) {
  return map_to_vector(names, [](const std::string& name) { return name.c_str(); });
}

}  // namespace

CounterPlan::CounterPlan(const Api& api, const std::string& chip, const uint8_t* availability,
                         const std::vector<std::string>& metrics)
    : api_(api) {
  const auto open_with = [&](const std::vector<std::string>& names) {
    host_ = owned(call(api.open_host, {{}, 0, chip.c_str(), availability}).object, api.close_host);
    std::vector<const char*> pointers = pointers_to(names);
    AddMetrics parameters{{}, host_.get(), pointers.data(), pointers.size()};
    return attempt(api.add_metrics, parameters) == 0;
  };
  metrics_ = metrics;
  if (!open_with(metrics_)) {
    // CUPTI does not say which it lacks.
    std::erase_if(metrics_, [&](const std::string& name) { return !open_with({name}); });
    if (metrics_.empty() || !open_with(metrics_))
      throw EnvironmentError("CUPTI can collect none of the metrics on {}", chip);
  }
  image_.resize(call(api.config_size, {{}, host_.get()}).count);
  call(api.config, {{}, host_.get(), image_.size(), image_.data()});
  passes_ = call(api.passes, {{}, image_.size(), image_.data()}).passes;
}

Counters CounterPlan::evaluate(const std::vector<uint8_t>& data) const {
  std::vector<const char*> names = pointers_to(metrics_);
  std::vector<double> values(names.size());
  call(api_.evaluate,
       {{}, host_.get(), data.data(), data.size(), 0, names.data(), names.size(), values.data()});
  Counters counters;
  for (size_t i = 0; i < names.size(); ++i) {
    if (std::isfinite(values[i])) counters[names[i]] = values[i];
  }
  return counters;
}

Counted collect_counters(const Library& cupti, Handle context, size_t device,
                         const std::vector<std::string>& asked,
                         const std::function<void()>& prepare, const std::function<void()>& run) {
  cupti.require("cuptiRangeProfilerEnable",
                "is too old for counters, which need the CUPTI of CUDA 12.6 or later");
  const Api api{cupti};
  call(api.initialize, {});
  const std::string chip = call(api.chip_name, {{}, device}).chip;
  std::vector<uint8_t> availability(call(api.availability, {{}, context}).bytes);
  call(api.availability, {{}, context, availability.size(), availability.data()});
  std::vector<std::string> wanted = metric::usual();
  for (const std::string& name : asked) {
    if (std::ranges::count(wanted, name) == 0) wanted.push_back(name);
  }
  const CounterPlan plan(api, chip, availability.data(), wanted);
  for (const std::string& name : asked) {
    if (std::ranges::count(plan.metrics(), name) == 0)
      return {{},
              fmt::format("{} has no metric '{}'. A name needs a suffix such as .sum or .pct; "
                          "`ncu --query-metrics-mode all` lists them",
                          chip, name),
              true};
  }
  // The image must outlive the profiler that writes to it.
  std::vector<uint8_t> data;
  const std::shared_ptr<void> owner = owned(call(api.enable, {{}, context}).object, api.disable);
  Handle profiler = owner.get();
  std::vector<const char*> names = pointers_to(plan.metrics());
  data.resize(call(api.data_size, {{}, profiler, names.data(), names.size(), 1, 1}).bytes);
  call(api.clear_data, {{}, profiler, data.size(), data.data()});
  call(api.set_config,
       {{}, profiler, plan.image().size(), plan.image().data(), data.size(), data.data()});
  for (size_t pass = 0, done = 0; done == 0; ++pass) {
    if (pass > 2 * plan.passes()) throw EnvironmentError("CUPTI asks for pass after pass");
    prepare();
    call(api.start, {{}, profiler});
    call(api.push, {{}, profiler, "run"});
    run();
    call(api.pop, {{}, profiler});
    done = call(api.stop, {{}, profiler}).done;
  }
  // This waits for the device.
  prepare();
  if (call(api.decode, {{}, profiler}).count > 0) throw EnvironmentError("CUPTI dropped the range");
  return {plan.evaluate(data)};
}

}  // namespace warptune::tuner::cuda
