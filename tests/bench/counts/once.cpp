#include "tests/bench/counts/once.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "tests/bench/counts/cub.hpp"
#include "tests/support/sass/machine.hpp"
#include "tuner/run/device_evaluator.hpp"
#include "tuner/worker/executor.hpp"

namespace warptune::counts {
namespace {

/// Ends a section of the counts. The driver's stand-in is loaded by now.
void mark(const char* label) {
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "sass_mark");
  if (function == nullptr) throw EnvironmentError("--once needs the interpreter");
  reinterpret_cast<void (*)(const char*)>(function)(label);
}

/// At a large size the true inputs and their reference take far longer to make than the counts.
Dataset zeros_for(const Program& program) {
  constexpr size_t largest_scalar_bytes = 16;
  Dataset dataset{"zeros"};
  for (const Buffer& buffer : program.buffers) {
    if (buffer.role == Role::scratch) continue;
    const auto bytes = static_cast<size_t>(buffer.bytes.evaluate(program.sizes));
    const std::string path = dataset.storage.emplace_back(std::make_shared<Mapping>(bytes))->path();
    dataset.buffers[buffer.name] = {buffer.role == Role::output ? "" : path,
                                    buffer.role == Role::input ? "" : path};
  }
  for_each_dispatch(program.plan, program.sizes, [&](const Dispatch& dispatch) {
    for (const Argument& argument : dispatch.launch->arguments) {
      if (argument.passing == Passing::datum)
        dataset.data.try_emplace(argument.name, largest_scalar_bytes, '\0');
    }
  });
  return dataset;
}

Json kernels_of_plan(const Program& program) {
  std::set<std::string> names;
  for_each_dispatch(program.plan, program.sizes, [&](const Dispatch& dispatch) {
    names.insert(program.kernels[dispatch.launch->kernel].name);
  });
  return Json::Array(names.begin(), names.end());
}

/// Each input must be read once. Each output must be written once, unless L2 can hold everything.
int64_t min_dram_bytes(const Program& program) {
  std::map<Role, int64_t> bytes;
  for (const Buffer& buffer : program.buffers)
    bytes[buffer.role] += buffer.bytes.evaluate(program.sizes);
  const int64_t read = bytes[Role::input] + bytes[Role::inout];
  const bool fits = read + bytes[Role::output] <= sass::machine.l2_bytes;
  return fits ? read : read + bytes[Role::output] + bytes[Role::inout];
}

}  // namespace

Json run_once(const cli::Arguments& arguments) {
  const auto workload = cli::workload_from(arguments);
  const kernels::Preferences preferences = workload->preferences();
  if (preferences.language.value_or(Language::cuda) != Language::cuda ||
      preferences.host_timer != kernels::HostTimer::none)
    throw InputError("{} has no CUDA kernels that warptune launches", arguments.operand());
  // Events take in the cost of the first launch, as the total of a section of counts does.
  const tuner::DeviceInfo device =
      tuner::choose_device({.name = "cuda", .timer = "events"}, preferences);
  tuner::Device workers(device, 1);
  workload->attach(tuner::station_on(workers, std::nullopt));
  // The built-in nests do the same work on any data.
  const std::string kind = workload->id().kind;
  const bool zeros = kind == "builtin" || arguments.has("zeros");
  if (zeros && kind != "builtin" && kind != "nest") throw InputError("--zeros is for loop nests");
  const Problem problem = workload->resolve(cli::problem_from(arguments),
                                            zeros ? kernels::Need::sizes : kernels::Need::data);
  const Config config =
      Space(fix(workload->space(problem, cli::limits_from(arguments, device.limits)),
                cli::fixed_from(arguments, *workload)))
          .default_config();

  tuner::Request request{tuner::Task::measure, device,
                         workload->generate(problem, config, Language::cuda)};
  if (count_launches(request.program) == 0) throw InputError("--size: nothing is launched");
  request.dataset = zeros ? zeros_for(request.program) : workload->dataset(problem);
  request.sampling.cache = CacheState::flushed;
  // Beside so short a time every variant is a clear loser, and is given up after one run.
  request.sampling.best_ms = 1e-12;
  tuner::Executor executor(device);
  request.compiled = executor.compile(request);
  mark("set-up");
  const Measurement measurement = executor.measure(request);
  mark(own_section);
  if (kind == "sort" && !arguments.has("no-cub")) run_cub(problem, request.dataset);
  return Json::Object{{"workload", workload->name()},
                      {"problem", to_text(problem)},
                      {"config", to_text(config)},
                      {"device", device.platform.model},
                      {"kernels", kernels_of_plan(request.program)},
                      {"launches", count_launches(request.program)},
                      {"model_us", 1000 * std::ranges::min(measurement.samples_ms)},
                      {"min_dram_bytes", min_dram_bytes(request.program)}};
}

}  // namespace warptune::counts
