#include "kernels/nest/loading.hpp"

#include "core/process.hpp"
#include "core/serialize.hpp"
#include "core/text.hpp"
#include "kernels/nest/builtins.hpp"

namespace warptune::kernels {
namespace {

namespace polyhedral = codegen::polyhedral;

constexpr Seconds parse_limit{60};
constexpr int loader_failure = 127;

polyhedral::Scop parse(const polyhedral::ParseRequest& request, const Notify& notify) {
  const std::string helper = helper_path("warptune-scop");
  const Completed run = std::filesystem::exists(helper)
                            ? run_command({helper, "--request", encode(request)}, parse_limit)
                            : Completed{loader_failure, "", "", "it is not installed"};
  if (run.status == loader_failure) {
    throw EnvironmentError(
        "cannot parse C here, as warptune-scop does not start ({}); run `warptune extract {}` on a "
        "machine with libclang, and use the .scop file",
        trim(run.err), request.file);
  }
  if (run.status == 2) throw InputError("{}", trim(run.err));
  if (run.status != 0) {
    throw InputError("{}: the parser {}; is the code nested very deeply? {}", request.file,
                     run.ending, trim(run.err));
  }
  for (const std::string& line : split(run.err, '\n')) notify(line);
  return polyhedral::read_scop(run.out, request.file);
}

std::string without_returns(std::string text) {
  std::erase(text, '\r');
  return text;
}

}  // namespace

Loaded load_target(const std::string& target, const NestOptions& options, const Notify& notify) {
  const polyhedral::ParseRequest request{target,
                                         options.include_folders,
                                         options.defines,
                                         options.other_sources,
                                         options.compile_commands,
                                         options.functions};
  if (target.ends_with(".c")) {
    Loaded loaded{parse(request, notify), options.other_sources};
    loaded.inputs.push_back(target);
    return loaded;
  }
  if (encode(request) != encode(polyhedral::ParseRequest{target})) {
    throw InputError("{} is already parsed, so -I, -D, --with and --function cannot apply", target);
  }
  const Builtin* builtin = find_builtin(target);
  return {polyhedral::read_scop(
              builtin != nullptr ? std::string(builtin->scop_text()) : read_file(target), target),
          {target}};
}

polyhedral::AnalysisOptions analysis_options(const NestOptions& options) {
  polyhedral::AnalysisOptions analysis{options.keep_schedule, {}, options.context};
  if (options.schedule_file.empty()) return analysis;
  if (options.keep_schedule) throw InputError("give either --keep-schedule or --load-schedule");
  const std::string text =
      replace_all(without_returns(read_file(options.schedule_file)), "\xef\xbb\xbf", "");
  analysis.schedules =
      split(replace_all(text, fmt::format("\n{}\n", schedule_separator), "\f"), '\f');
  if (analysis.schedules.empty()) throw InputError("{}: the file is empty", options.schedule_file);
  return analysis;
}

std::string source_hash(const polyhedral::Scop& scop, const polyhedral::AnalysisOptions& options) {
  std::vector<std::string> parts = {scop.defines, options.context,
                                    options.keep_schedule ? "keep" : ""};
  append(parts, options.schedules);
  for (const polyhedral::SourceFile& file : scop.files)
    parts.push_back(without_returns(apply_edits(file.text, file.edits)));
  for (const polyhedral::Region& region : scop.regions)
    parts.push_back(std::to_string(region.line));
  return hash_hex(encode(parts));
}

}  // namespace warptune::kernels
