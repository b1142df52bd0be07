// `init`, `emit` and `extract`: the commands that write source files.

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "kernels/nest/nest_workload.hpp"
#include "kernels/output_folder.hpp"
#include "kernels/user/user_workload.hpp"
#include "tuner/cli/winners_to_emit.hpp"

namespace warptune::cli {
namespace {

namespace fs = std::filesystem;

/// The config to emit: the winner or the default, changed by `--config` and `--sizes`.
Config config_to_emit(const Arguments& arguments, kernels::Workload& workload,
                      const Problem& problem, const Config& winner) {
  Config fixed = fixed_from(arguments, workload);
  fixed.insert(winner.begin(), winner.end());
  return Space(fix(workload.space(problem, limits_from(arguments, {})), fixed)).default_config();
}

std::vector<std::string> write_files(const fs::path& folder, const kernels::Emitted& emitted) {
  for (const File& file : emitted.files) {
    for (const std::string& input : emitted.inputs) {
      if (std::error_code missing; fs::equivalent(folder / file.path, input, missing)) {
        throw InputError("-o {}: that would overwrite {}; name another folder", folder.string(),
                         input);
      }
    }
  }
  // Two targets with the same first file cannot be built side by side, so one replaces the other.
  kernels::replace_emitted_files(folder, emitted.files.at(0).path, emitted.files);
  return map_to_vector(emitted.files,
                       [&](const File& file) { return (folder / file.path).string(); });
}

void save_schedule(const fs::path& path, const std::string& schedule) {
  if (fs::is_regular_file(path) && !fs::is_empty(path) &&
      !contains(read_file(path), "domain: \"")) {
    throw InputError("--save-schedule: that would overwrite {}, which is not a schedule",
                     path.string());
  }
  write_file(path, schedule);
}

/// They are counted one by one, which can take long enough for the user to interrupt.
int64_t launches_of(const Program& program) {
  int64_t launches = 0;
  for_each_dispatch(program.plan, program.sizes, [&](const Dispatch&) {
    throw_if_interrupted();
    ++launches;
  });
  return launches;
}

int run_emit(const Arguments& arguments) {
  const auto workload = workload_from(arguments);
  const std::string target =
      arguments.has("target") ? arguments.choice("target", {"cuda", "opencl", "glsl", "c", "debug"})
                              : name_of(workload->preferences().language.value_or(Language::cuda));
  const bool debug = target == "debug";
  if (!debug && !arguments.has("output")) throw InputError("emit needs -o DIR for its files");
  kernels::EmitRequest request{.problem = problem_from(arguments), .name = arguments.text("name")};
  if (!request.name.empty() && request.name != identifier(request.name)) {
    throw InputError("--name: '{}' is not an identifier of C", request.name);
  }
  const bool for_build = arguments.has("for-build");
  if (arguments.has("best") || for_build) add_winners(arguments, *workload, request);
  request.tuned = !request.config.empty();
  request.for_all_sizes =
      !arguments.has("size") && !arguments.has("config") && !arguments.has("max-shared-memory");
  const bool counting = arguments.has("json");
  const Problem& problem = request.problem =
      workload->resolve(request.problem, counting ? kernels::Need::sizes : kernels::Need::nothing);
  const Config& config = request.config =
      config_to_emit(arguments, *workload, problem, request.config);
  const Language language = request.language =
      enum_named<Language>(target).value_or(Language::cuda);
  for (auto& [other, winner] : request.other_winners)
    winner = config_to_emit(arguments, *workload, other, winner);

  kernels::Emitted emitted =
      debug && workload->preferences().language
          ? kernels::Emitted{.kernels =
                                 workload->generate(problem, config, language).kernels.size()}
          : workload->emit(request);
  if (for_build && !debug) add_build_files(*workload, request, emitted.files);
  const std::string explanation = debug ? workload->explain(problem, config) : "";
  if (debug) emitted.files = {{identifier(workload->id().name) + ".txt", explanation}};
  const std::string sizes = arguments.has("dump-sizes") ? workload->sizes_from_config(config) : "";
  if (arguments.has("save-schedule"))
    save_schedule(arguments.text("save-schedule"), workload->schedule_text());
  const auto files = arguments.has("output") ? write_files(arguments.text("output"), emitted)
                                             : std::vector<std::string>{};
  Json json = Json::Object{{"workload", workload->id().name}, {"target", target},
                           {"files", to_json(files)},         {"kernels", emitted.kernels},
                           {"sizes", to_json(problem.sizes)}, {"cases", to_json(problem.cases)},
                           {"config", to_json(config)}};
  if (counting) json.add("launches", launches_of(workload->generate(problem, config, language)));
  if (debug) json.add("explanation", explanation);
  if (!sizes.empty()) json.add("dumped_sizes", sizes);
  std::string text = debug ? explanation : for_build ? "" : join(files, "\n") + "\n";
  if (!sizes.empty()) text = (debug ? text : "") + sizes + "\n";
  print_result(arguments, json, text);
  return exit_fine;
}

int run_init(const Arguments& arguments) {
  const fs::path source = arguments.operand();
  const fs::path output = arguments.text("output", fs::path(source).replace_extension(".toml"));
  if (output.extension() != ".toml")
    throw InputError("-o {}: the name must end in .toml", output.string());
  if (fs::exists(output))
    throw InputError("{} exists already; name another file with -o", output.string());
  write_file(output, kernels::draft_spec(source, fs::absolute(output).parent_path(),
                                         arguments.text("kernel"), note));
  print_result(arguments, Json::Object{{"file", output.string()}}, output.string() + "\n");
  return exit_fine;
}

int run_extract(const Arguments& arguments) {
  const fs::path output =
      arguments.text("output", fs::path(arguments.operand()).stem().string() + ".scop");
  if (output.extension() != ".scop")
    throw InputError("-o {}: the name must end in .scop", output.string());
  write_file(output,
             kernels::extract_scop(arguments.operand(), nest_options_from(arguments), note));
  print_result(arguments, Json::Object{{"file", output.string()}}, output.string() + "\n");
  return exit_fine;
}

}  // namespace

Command emit_command() {
  Option device = device_option();
  device.help = "with --best, use the results of this device's model";
  return {
      "emit",
      "TARGET",
      "Write source that builds without warptune",
      "warptune emit stencil.c --best --target cuda -o tuned",
      combine({{{"target", "NAME", "cuda (default), opencl, glsl, c, or debug for an explanation"},
                {"output,o", "DIR", "the folder for the files"},
                {"name", "NAME", "for the emitted function (default: from the target)"},
                {"best", "", "use the best known config, and not the default"},
                objective_option(),
                {"for-build", "",
                 "as --best, but go on with the previous winner or the default; for CMake"},
                {"built-with", "COMPILER",
                 "say so if the winner was tuned with another, as in 'nvcc 13.0'"},
                {"dump-sizes", "", "print the tile, block and grid sizes, as --sizes takes them"},
                {"save-schedule", "FILE", "write the schedule here, for --load-schedule"},
                database_option(),
                gpu_option(),
                device},
               problem_options(),
               config_options(),
               source_options(),
               schedule_options()}),
      run_emit};
}

Command init_command() {
  return {"init",
          "KERNEL.cu",
          "Write a first TOML file for a CUDA or OpenCL kernel of your own",
          "warptune init stencil.cu && warptune tune stencil.toml",
          {{"output,o", "FILE.toml", "write here (default: beside the source)"},
           {"kernel", "NAME", "the kernel (default: the first)"}},
          run_init};
}

Command extract_command() {
  return {
      "extract",
      "FILE.c",
      "Parse a C file once, to tune it on a host without clang",
      "warptune extract stencil.c -I include -o stencil.scop",
      combine({{{"output,o", "FILE.scop", "write here (default: the file's stem, in this folder)"}},
               source_options()}),
      run_extract};
}

}  // namespace warptune::cli
