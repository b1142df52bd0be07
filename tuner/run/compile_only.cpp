#include "tuner/run/compile_only.hpp"

#include "core/text.hpp"
#include "tuner/device/architectures.hpp"
#include "tuner/device/discovery.hpp"
#include "tuner/run/launch_limits.hpp"
#include "tuner/run/subject.hpp"
#include "tuner/run/variants.hpp"

namespace warptune::tuner {
namespace {

constexpr const char* usual_architecture = "sm_90";

/// The problem as `check` would have it, as far as that shows without data.
Problem resolve_without_data(kernels::Workload& workload, const Problem& asked) {
  // Only a loop nest computes anything to resolve a problem with its data.
  const std::string kind = workload.id().kind;
  if (kind != "nest" && kind != "builtin") return workload.resolve(asked, kernels::Need::data);
  Problem problem = asked;
  // Tuning fuses arithmetic unless the data turns out to amplify rounding.
  problem.cases.try_emplace("fp", "fused");
  // A nest's default config suits only the sizes that are asked for, so those found are asked
  // again.
  return workload.resolve(workload.resolve(problem, kernels::Need::sizes), kernels::Need::sizes);
}

/// Throws InputError for a mistake in the metrics or the objective, which `tune` would meet.
void validate_objective(const kernels::Workload& workload, const Problem& problem,
                        const Space& space) {
  TuneOptions options{.objective = ""};
  apply_preferences(options, workload.preferences());
  const Metrics metrics = metrics_of(options.metrics, space, [&](const std::string& text) {
    return workload.formula(problem, text, {Objective::time_name, Objective::energy_name});
  });
  const Objective objective(options.objective, metrics, space.default_config());
}

/// Compiles `program`, and fails it if the device would refuse to launch it.
Trial examine(Device& device, size_t lane, const Program& program, const RunOptions& options) {
  const Reply reply = compile(device, lane, program, options.timeout);
  Trial trial{.status = reply.status, .log = reply.log, .resources = reply.compiled.resources};
  if (trial.status != Status::ok || device.info().language != Language::cuda) return trial;
  trial.log = find_exceeded_limit(program, reply.compiled, device.info().properties);
  if (!trial.log.empty()) trial.status = Status::launch_error;
  return trial;
}

}  // namespace

DeviceInfo choose_compile_target(const DeviceRequest& request,
                                 const kernels::Preferences& preferences,
                                 const kernels::Notify& notify) {
  const bool cuda = request.name.empty()
                        ? preferences.language.value_or(Language::cuda) == Language::cuda
                        : request.name == "cuda" || request.name.starts_with("cuda:");
  if (!cuda) return choose_device(request, preferences);
  const bool own_build = preferences.host_timer != kernels::HostTimer::none;
  std::string architecture =
      request.architecture.empty() ? preferences.architecture : request.architecture;
  DeviceRequest settled = request;
  if (settled.name.empty()) settled.name = "cuda";
  // Only machine code has registers. A driver would make the same of PTX on this architecture.
  if (!own_build) settled.code = "cubin";
  if (architecture.empty()) {
    try {
      return choose_device(settled, preferences);
    } catch (const EnvironmentError&) {
      if (settled.name != "cuda") throw;
      architecture = usual_architecture;
      notify(fmt::format("no CUDA GPU can be used, so {} {}; --arch names another",
                         own_build ? "the names device.* are those of" : "this is for",
                         architecture));
    }
  }
  DeviceInfo device = cuda_architecture(architecture);
  if (!own_build) {
    return with_compiler(configure(device, settled, preferences),
                         request.compiler.empty() ? preferences.compiler : request.compiler);
  }
  if (!std::exchange(settled.architecture, "").empty())
    notify("a [host] program is built as its file says; --arch sets only the names device.*");
  device.platform.model = "this host";
  return configure(device, settled, preferences);
}

CompileResult compile_only(kernels::Workload& workload, const Problem& asked,
                           const DeviceInfo& device, size_t variants, const RunOptions& options) {
  Device workers(device, options.jobs);
  workload.attach({device.properties});
  const Problem problem = resolve_without_data(workload, asked);
  const Space whole(workload.space(problem, device.limits));
  for (const std::string& remark : workload.remarks(whole)) options.notify(remark);
  const Space space(fix(whole.definition(), options.fixed));
  validate_objective(workload, problem, whole);
  const auto generate = [&](const Config& config) {
    return at_place("with " + to_text(config),
                    [&] { return workload.generate(problem, config, device.language); });
  };
  const Program usual = workload.generate(problem, space.default_config(), device.language);
  if (usual.host_launched() && usual.user->host->build.empty())
    throw InputError("--compile-only: {} has no `build` in [host], so there is nothing to compile",
                     workload.name());
  require_fitting_arguments(workers, usual, options.timeout);
  if (const auto reference = workload.validate(problem)) {
    if (const Trial trial = examine(workers, 0, *reference, options); trial.status != Status::ok)
      throw InputError("{}: the reference kernel: {}", workload.name(), trial.log);
  }

  CompileResult result{problem};
  std::mutex mutex;
  const auto attempt = [&](size_t lane, size_t index, const Config& config) {
    const Program program = generate(config);
    Trial trial = examine(workers, lane, program, options);
    trial.config = config;
    const std::lock_guard lock(mutex);
    result.variants.resize(std::max(result.variants.size(), index + 1));
    result.variants[index] = {trial, program.kernels};
    return trial.status == Status::ok;
  };
  try_variants(workload.name(), space, variants, options, false, attempt);
  return result;
}

}  // namespace warptune::tuner
