// `tune` and `check`: the commands that run variants.

#include <sched.h>

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "reports/winner.hpp"
#include "tuner/cli/common.hpp"
#include "tuner/device/discovery.hpp"
#include "tuner/run/tune.hpp"

namespace warptune::cli {
namespace {

constexpr int64_t default_evaluations = 100;
constexpr int64_t default_variants = 10;
constexpr int64_t most_jobs = 256;
/// Each worker of a CPU device holds its own copy of the buffers.
constexpr int64_t most_default_cpu_jobs = 8;

Options run_options() {
  return combine({{device_option(),
                   database_option(),
                   {"seed", "N", "the seed of the search (default: 1)"},
                   {"jobs,j", "N", "compile this many variants at once (default: all cores)"},
                   {"timeout", "DURATION", "the longest that one variant may compile, or run"}},
                  problem_options(),
                  config_options(),
                  source_options(),
                  schedule_options()});
}

int64_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

tuner::RunOptions run_options_from(const Arguments& arguments, kernels::Workload& workload,
                                   const tuner::DeviceInfo& device) {
  const int64_t jobs = std::min(usable_cores(), device.cpu ? most_default_cpu_jobs : most_jobs);
  return {fixed_from(arguments, workload),
          static_cast<uint64_t>(arguments.integer("seed", 0).value_or(1)),
          static_cast<size_t>(arguments.integer("jobs", 1, most_jobs).value_or(jobs)),
          arguments.duration("timeout")};
}

tuner::DeviceInfo device_from(const Arguments& arguments) {
  tuner::DeviceInfo device = tuner::find_device(arguments.text("device"));
  fmt::print(stderr, "device: {}, {}{}\n", device.name(), device.platform.model,
             device.cpu ? " (a CPU)" : "");
  device.limits = limits_from(arguments, device.limits);
  return device;
}

void choose_timer(const Arguments& arguments, tuner::DeviceInfo& device) {
  std::vector<std::string> timers = {device.platform.timer};
  if (timers[0] != "events") timers.emplace_back("events");
  device.platform.timer = arguments.choice("timer", timers);
  if (device.platform.timer != "events" && !device.timer_problem.empty()) {
    throw EnvironmentError("{}; or use --timer events", device.timer_problem);
  }
}

std::string tally(const tuner::TuneResult& result) {
  const auto counts = map_to_vector(result.statuses, [](const auto& status) {
    return fmt::format("{} {}", status.second, replace_all(status.first, "_", " "));
  });
  return fmt::format("{} configs tried ({} in this run){}{}.\n", result.evaluations,
                     result.new_evaluations, counts.empty() ? "" : ": ", join(counts));
}

int run_tune(const Arguments& arguments) {
  tuner::TuneOptions options;
  options.strategy = arguments.choice("strategy", {"random", "exhaustive"});
  options.evaluations = arguments.integer("evals", 1);
  options.time = arguments.duration("time");
  options.database = database_path(arguments);
  options.command = arguments.words();
  if (!options.evaluations && !options.time && options.strategy != "exhaustive") {
    options.evaluations = default_evaluations;
  }
  const auto workload = workload_from(arguments);
  tuner::DeviceInfo device = device_from(arguments);
  choose_timer(arguments, device);
  options.run = run_options_from(arguments, *workload, device);
  options.cache = from_json<CacheState>(arguments.choice(
      "cache", device.cpu ? std::vector<std::string>{"warm", "flushed"} : names_of<CacheState>()));

  const tuner::TuneResult result = tuner::tune(*workload, problem_from(arguments), device, options);
  Json json = reports::key_json(result.study.key);
  json.add("evaluations", result.evaluations);
  json.add("new_evaluations", result.new_evaluations);
  json.add("statuses", to_json(result.statuses));
  json.add("interrupted", result.interrupted);
  json.add("spent_ms", to_json(result.spent_ms));
  json.add("best", result.verdict ? reports::winner_json(result.study, *result.verdict) : Json());
  print_result(
      arguments, json,
      (result.verdict ? reports::winner_table(result.study, *result.verdict) : "") + tally(result));
  if (result.interrupted) {
    note("interrupted; every finished trial is stored, and the same command resumes");
    return exit_interrupted;
  }
  if (result.verdict) return exit_fine;
  fmt::print(stderr, "warptune: no variant has passed. {}\n", result.first_failure);
  return exit_finding;
}

int run_check(const Arguments& arguments) {
  const auto variants =
      static_cast<size_t>(arguments.integer("variants", 1).value_or(default_variants));
  const auto workload = workload_from(arguments);
  const tuner::DeviceInfo device = device_from(arguments);
  const tuner::CheckResult result =
      tuner::check(*workload, problem_from(arguments), device, variants,
                   run_options_from(arguments, *workload, device));
  Json::Array failures;
  std::string text;
  for (const Trial& trial : result.failures) {
    failures.emplace_back(Json::Object{
        {"config", to_json(trial.config)}, {"status", name_of(trial.status)}, {"log", trial.log}});
    text += fmt::format("{}: --config {}\n  {}\n", name_of(trial.status), to_text(trial.config),
                        replace_all(trial.log, "\n", "\n  "));
  }
  const std::string name = workload->id().name;
  print_result(
      arguments,
      Json::Object{{"workload", name},
                   {"sizes", to_json(result.problem.sizes)},
                   {"cases", to_json(result.problem.cases)},
                   {"device", device.platform.model},
                   {"passed", result.passed},
                   {"failed", failures.size()},
                   {"failures", failures}},
      fmt::format("{}{} ({}) on {}: {} passed, {} failed\n", text, name, to_text(result.problem),
                  device.platform.model, result.passed, failures.size()));
  return failures.empty() ? exit_fine : exit_finding;
}

}  // namespace

Command tune_command() {
  return {"tune",
          "TARGET",
          "Search for the fastest correct variant, store each trial, print the winner",
          "warptune tune gemm --size m=1024,n=1024,k=1024 --evals 200",
          combine({{{"evals", "N", "stop at this many configs, earlier runs' too (default: 100)"},
                    {"time", "DURATION", "stop after this long, such as 8h"},
                    {"strategy", "NAME", "random (default) or exhaustive"},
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
          combine({{{"variants", "N", "the default config and random ones (default: 10 in all)"}},
                   run_options()}),
          run_check};
}

}  // namespace warptune::cli
