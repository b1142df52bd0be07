#include "tuner/cli/common.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "db/recording.hpp"
#include "tuner/device/architectures.hpp"
#include "tuner/device/discovery.hpp"

namespace warptune::cli {
namespace {

Cases assignments(const Arguments& arguments, const std::string& option) {
  return parse_assignments(join(arguments.all(option), ","), "--" + option);
}

}  // namespace

Options combine(std::initializer_list<Options> groups) {
  Options all;
  for (const Options& group : groups) append(all, group);
  return all;
}

Options problem_options() {
  return {{"size", "n=1024,...", "the problem's sizes", true},
          {"case", "name=value,...", "the problem's cases, such as fp=strict or order=descending",
           true},
          {"strict-fp", "", "neither reorder nor fuse a loop nest's arithmetic: --case fp=strict"},
          {"offsets", "FILE", "the offsets of a segsort's segments"}};
}

Options config_options() {
  return {{"config", "name=value,...", "fix these parameters", true},
          {"sizes", "MAP", "fix a loop nest's sizes, as in '{kernel[0]->tile[64,64]}'"},
          {"max-shared-memory", "BYTES", "leave out configs whose blocks use more"}};
}

Options source_options() {
  return {{",I", "DIR", "look for a C file's headers here too", true},
          {",D", "NAME[=VALUE]", "define a macro for a C file", true},
          {"with", "FILE.c", "a further source file of the same program", true},
          {"compile-commands", "FILE", "take -I and -D from this compile_commands.json"},
          {"function", "NAME", "take the loop nests of this function; no pragmas are needed", true},
          {"unchecked", "", "compare the results of your own kernel with nothing"}};
}

Options schedule_options() {
  return {{"keep-schedule", "", "keep the order of the source's loops"},
          {"load-schedule", "FILE", "use a schedule that `emit --save-schedule` wrote"},
          {"ctx", "SET", "assume this of the sizes, as in '[n] -> { : n >= 32 }'"}};
}

Options compiler_options() {
  return {{"compiler", "NAME", "for CUDA: nvrtc (default) or nvcc"},
          {"arch", "NAME", "for CUDA: such as sm_90a (default: the GPU's own)"},
          {"code", "KIND", "for CUDA: cubin (default) or ptx"}};
}

Option objective_option() {
  return {"objective", "NAME", "time (default), energy, pareto, or a metric"};
}

Option device_option() {
  return {"device", "NAME[:N]", "cuda, opencl or vulkan (default: the best device present)"};
}

Option database_option() {
  return {"db", "FILE", "the database (default: $WARPTUNE_DB, then warptune.db)"};
}

Option gpu_option() {
  return {"gpu", "MODEL", "use the results of this model, or part of its name"};
}

Problem problem_from(const Arguments& arguments) {
  Problem problem{{}, assignments(arguments, "case")};
  if (arguments.has("strict-fp") &&
      problem.cases.try_emplace("fp", "strict").first->second != "strict")
    throw InputError("give either --strict-fp or --case fp={}", problem.cases["fp"]);
  for (const auto& [name, text] : assignments(arguments, "size")) {
    const Value value = parse_value(text);
    if (!std::holds_alternative<int64_t>(value)) {
      throw InputError("--size: {} is '{}', which is not a whole number", name, text);
    }
    problem.sizes[name] = std::get<int64_t>(value);
  }
  return problem;
}

kernels::NestOptions nest_options_from(const Arguments& arguments) {
  return {arguments.all("I"),
          arguments.all("D"),
          arguments.all("with"),
          arguments.text("compile-commands"),
          arguments.all("function"),
          arguments.has("keep-schedule"),
          arguments.text("load-schedule"),
          arguments.text("ctx"),
          arguments.text("offsets"),
          arguments.has("unchecked")};
}

std::unique_ptr<kernels::Workload> workload_from(const Arguments& arguments) {
  if (db::is_recording(arguments.operand()) && std::filesystem::exists(arguments.operand()))
    throw InputError("{}: a recording has no code; `tune` replays it", arguments.operand());
  return kernels::open_workload(arguments.operand(), nest_options_from(arguments), note);
}

Config config_from(const Arguments& arguments) {
  Config config;
  for (const auto& [name, text] : assignments(arguments, "config"))
    config[name] = parse_value(text);
  return config;
}

Config fixed_from(const Arguments& arguments, kernels::Workload& workload) {
  Config fixed = config_from(arguments);
  if (arguments.has("sizes")) fixed.merge(workload.config_from_sizes(arguments.text("sizes")));
  return fixed;
}

Limits limits_from(const Arguments& arguments, Limits limits) {
  limits.shared_bytes =
      std::min(limits.shared_bytes, arguments.integer("max-shared-memory", 0).value_or(INT64_MAX));
  return limits;
}

tuner::DeviceRequest device_request_from(const Arguments& arguments) {
  if (arguments.has("arch"))
    at_place("--arch", [&] { tuner::reject_impossible_architecture(arguments.text("arch")); });
  return {arguments.text("device"),
          arguments.has("compiler") ? arguments.choice("compiler", {"nvrtc", "nvcc"}) : "",
          arguments.text("arch"),
          arguments.has("code") ? arguments.choice("code", {"cubin", "ptx"}) : "",
          arguments.text("timer"),
          arguments.integer("max-shared-memory", 0)};
}

std::string database_path(const Arguments& arguments) {
  const char* variable = std::getenv("WARPTUNE_DB");
  std::string path =
      arguments.text("db", variable != nullptr && *variable != '\0' ? variable : "warptune.db");
  if (path.empty()) throw InputError("--db: the file name is empty");
  return path;
}

db::Query query_from(const Arguments& arguments, const std::string& workload) {
  db::Query query{workload, std::nullopt, problem_from(arguments), arguments.text("gpu")};
  query.objective = arguments.text("objective", "time");
  if (arguments.has("device") && query.gpu.empty()) {
    query.gpu = tuner::find_device(arguments.text("device")).platform.model;
  }
  query.present_devices = [] {
    std::vector<Platform> platforms;
    for (const tuner::Survey& survey : tuner::survey_backends()) {
      append(platforms, map_to_vector(survey.devices, std::mem_fn(&tuner::DeviceInfo::platform)));
    }
    return platforms;
  };
  return query;
}

void note(const std::string& text) { fmt::print(stderr, "note: {}\n", text); }

void print_result(const Arguments& arguments, const Json& json, const std::string& text) {
  fmt::print("{}", arguments.has("json") ? json.pretty() + "\n" : text);
}

}  // namespace warptune::cli
