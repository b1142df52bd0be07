// `tune` and `check`: the commands that run variants.

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "db/recording.hpp"
#include "tuner/cli/check_report.hpp"
#include "tuner/cli/common.hpp"
#include "tuner/device/architectures.hpp"
#include "tuner/run/summary.hpp"

namespace warptune::cli {
namespace {

constexpr int64_t default_variants = 10;
constexpr int64_t most_jobs = 256;

Options run_options() {
  return combine({{device_option(),
                   database_option(),
                   {"seed", "N", "the seed of the search (default: 1)"},
                   {"jobs,j", "N", "compile this many variants at once (default: all cores)"},
                   {"timeout", "DURATION", "the longest that one variant may compile, or run"}},
                  compiler_options(),
                  problem_options(),
                  config_options(),
                  source_options(),
                  schedule_options()});
}

tuner::RunOptions run_options_from(const Arguments& arguments, Config fixed, size_t usual_jobs) {
  return {std::move(fixed), static_cast<uint64_t>(arguments.integer("seed", 0).value_or(1)),
          static_cast<size_t>(arguments.integer("jobs", 1, most_jobs).value_or(usual_jobs)),
          arguments.duration("timeout"), note};
}

tuner::DeviceInfo device_from(const Arguments& arguments, const kernels::Workload& workload) {
  tuner::DeviceInfo device =
      tuner::choose_device(device_request_from(arguments), workload.preferences());
  fmt::print(stderr, "device: {}, {}{}\n", device.name(), device.platform.model,
             device.cpu && device.language != Language::cuda ? " (a CPU)" : "");
  return device;
}

tuner::TuneOptions tune_options_from(const Arguments& arguments) {
  tuner::TuneOptions options{
      .method = from_json<tuner::Method>(arguments.choice("strategy", names_of<tuner::Method>())),
      .evaluations = arguments.integer("evals", 1),
      .time = arguments.duration("time"),
      .cold = arguments.has("cold"),
      .objective = arguments.text("objective"),
      .over = arguments.all("over"),
      .target = arguments.operand(),
      .source = nest_options_from(arguments),
      .database = database_path(arguments),
      .command = arguments.words()};
  for (const std::string& metric : arguments.all("metric")) {
    const size_t sign = metric.find('=');
    if (sign == std::string::npos)
      throw InputError("--metric: '{}' is not of the form NAME=FORMULA", metric);
    options.metrics.emplace_back(trim(metric.substr(0, sign)),
                                 kernels::Text{metric.substr(sign + 1), "--metric"});
  }
  return options;
}

tuner::TuneResult tune_target(const Arguments& arguments) {
  tuner::TuneOptions options = tune_options_from(arguments);
  if (db::is_recording(arguments.operand())) {
    options.run = run_options_from(arguments, config_from(arguments), 1);
    tuner::apply_preferences(options, {});
    return tuner::replay(arguments.operand(), problem_from(arguments), options);
  }
  const auto workload = workload_from(arguments);
  const tuner::DeviceInfo device = device_from(arguments, *workload);
  tuner::require_timer(device);
  tuner::apply_preferences(options, workload->preferences());
  options.run =
      run_options_from(arguments, fixed_from(arguments, *workload), tuner::usual_jobs(device));
  options.cache = arguments.has("cache")
                      ? from_json<CacheState>(arguments.choice("cache", names_of<CacheState>()))
                      : tuner::usual_cache(device, workload->preferences());
  return tuner::tune(*workload, problem_from(arguments), device, options);
}

int run_tune(const Arguments& arguments) {
  const tuner::TuneResult result = tune_target(arguments);
  print_result(arguments, tuner::result_json(result), tuner::result_text(result));
  if (result.tally.stop == tuner::Stop::interrupted) {
    note("interrupted; every finished trial is stored, and the same command resumes");
    return exit_interrupted;
  }
  if (result.verdict) return exit_fine;
  fmt::print(stderr, "warptune: no variant has passed.");
  if (!result.failures.empty()) {
    const db::Failures& common = result.failures[0];
    fmt::print(stderr, " {} of {} failed as --config {} did:\n{}", common.count,
               result.tally.evaluations, to_text(common.config), common.log);
  }
  fmt::print(stderr, "\n");
  return exit_finding;
}

CheckReport run_variants(const Arguments& arguments, kernels::Workload& workload, size_t variants) {
  const tuner::DeviceInfo device = device_from(arguments, workload);
  const tuner::CheckResult result = tuner::check(
      workload, problem_from(arguments), device, variants,
      run_options_from(arguments, fixed_from(arguments, workload), tuner::usual_jobs(device)));
  return report_check(workload.id(), device, result);
}

/// A user's file may name properties that only a real GPU can tell.
void note_assumed_properties(const std::string& file) {
  const std::string text = read_text(file);
  for (const auto& [name, value] : tuner::assumed_properties()) {
    if (contains(text, "device." + name))
      note(fmt::format("with no GPU to ask, device.{} is taken as {}", name, value));
  }
}

CheckReport compile_variants(const Arguments& arguments, kernels::Workload& workload,
                             size_t variants) {
  const kernels::Preferences preferences = workload.preferences();
  const tuner::DeviceInfo device =
      tuner::choose_compile_target(device_request_from(arguments), preferences, note);
  fmt::print(stderr, "compiling for {} with {}\n", device.platform.model, device.platform.compiler);
  const bool own_file = preferences.language || preferences.host_timer != kernels::HostTimer::none;
  if (own_file && device.driver.empty()) note_assumed_properties(arguments.operand());
  // No worker holds buffers, so even a CPU device can have one on each core.
  const tuner::CompileResult result = tuner::compile_only(
      workload, problem_from(arguments), device, variants,
      run_options_from(arguments, fixed_from(arguments, workload), tuner::usual_jobs({})));
  return report_compilation(workload.id(), device, result);
}

int run_check(const Arguments& arguments) {
  const auto variants =
      static_cast<size_t>(arguments.integer("variants", 1).value_or(default_variants));
  const auto workload = workload_from(arguments);
  const CheckReport report = arguments.has("compile-only")
                                 ? compile_variants(arguments, *workload, variants)
                                 : run_variants(arguments, *workload, variants);
  print_result(arguments, report.json, report.text);
  return report.all_passed ? exit_fine : exit_finding;
}

}  // namespace

Command tune_command() {
  return {
      "tune",
      "TARGET",
      "Search for the fastest correct variant, store each trial, print the winner",
      "warptune tune gemm --size m=1024,n=1024,k=1024 --evals 200",
      combine(
          {{{"evals", "N",
             "stop at this many configs, earlier runs' too (default: when gains are unlikely)"},
            {"time", "DURATION", "stop after this long, such as 8h"},
            {"strategy", "NAME", "model (default), genetic, local, random or exhaustive"},
            objective_option(),
            {"metric", "NAME=FORMULA",
             "a figure of time_ms, energy_j, the sizes and the parameters", true},
            {"over", "n=512,weight=2", "one problem of a weighted mean; give it for each", true},
            {"cold", "", "ignore results from other devices and sizes"},
            {"cache", "STATE", "flushed (default on a GPU) or warm (default on a CPU)"},
            {"timer", "NAME", "cupti (default on CUDA) or events"}},
           run_options()}),
      run_tune};
}

Command check_command() {
  return {"check",
          "TARGET",
          "Run variants against the reference, with no timing",
          "warptune check stencil.c --size n=1000 --variants 50",
          combine({{{"variants", "N", "the default config and random ones (default: 10 in all)"},
                    {"compile-only", "",
                     "run nothing; show errors, registers and occupancy. Needs no GPU"}},
                   run_options()}),
          run_check};
}

}  // namespace warptune::cli
