// `emit` and `extract`: the commands that write source files.

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "kernels/nest/nest_workload.hpp"
#include "tuner/cli/common.hpp"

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
  return map_to_vector(emitted.files, [&](const File& file) {
    write_file(folder / file.path, file.text);
    return (folder / file.path).string();
  });
}

int run_emit(const Arguments& arguments) {
  const std::string target = arguments.choice("target", {"cuda", "opencl", "c", "debug"});
  const bool debug = target == "debug";
  if (!debug && !arguments.has("output")) throw InputError("emit needs -o DIR for its files");
  const auto workload = workload_from(arguments);
  Problem asked = problem_from(arguments);
  Config winner;
  if (arguments.has("best")) {
    db::Query query = query_from(arguments, workload->id().name);
    query.source = workload->id();
    const db::Answer answer = look_up(arguments, query);
    winner = answer.verdict.winner.trial.config;
    const Problem& tuned = answer.study.key.problem;
    asked.sizes.insert(tuned.sizes.begin(), tuned.sizes.end());
    asked.cases = tuned.cases;
  }
  const bool counting = arguments.has("json");
  const Problem problem =
      workload->resolve(asked, counting ? kernels::Need::sizes : kernels::Need::nothing);
  const Config config = config_to_emit(arguments, *workload, problem, winner);
  const Language language = enum_named<Language>(target).value_or(Language::cuda);

  kernels::Emitted emitted = workload->emit(problem, config, language);
  const std::string explanation = debug ? workload->explain(problem, config) : "";
  if (debug) emitted.files = {{identifier(workload->id().name) + ".txt", explanation}};
  const std::string sizes = arguments.has("dump-sizes") ? workload->sizes_from_config(config) : "";
  if (arguments.has("save-schedule")) {
    const fs::path path = arguments.text("save-schedule");
    write_files(path.parent_path(),
                {{{path.filename(), workload->schedule_text()}}, 0, emitted.inputs});
  }
  const auto files = arguments.has("output") ? write_files(arguments.text("output"), emitted)
                                             : std::vector<std::string>{};
  Json json = Json::Object{{"workload", workload->id().name}, {"target", target},
                           {"files", to_json(files)},         {"kernels", emitted.kernels},
                           {"sizes", to_json(problem.sizes)}, {"cases", to_json(problem.cases)},
                           {"config", to_json(config)}};
  if (counting) json.add("launches", count_launches(workload->generate(problem, config, language)));
  if (debug) json.add("explanation", explanation);
  if (!sizes.empty()) json.add("dumped_sizes", sizes);
  std::string text = debug ? explanation : join(files, "\n") + "\n";
  if (!sizes.empty()) text = (debug ? text : "") + sizes + "\n";
  print_result(arguments, json, text);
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
      combine({{{"target", "NAME", "cuda (default), opencl, c, or debug for an explanation"},
                {"output,o", "DIR", "the folder for the files"},
                {"best", "", "use the best known config, and not the default"},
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
