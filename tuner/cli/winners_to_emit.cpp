#include "tuner/cli/winners_to_emit.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "db/import.hpp"
#include "reports/header.hpp"

namespace warptune::cli {
namespace {

/// The major and minor version, as nvcc and NVRTC of one Toolkit share their code generator.
std::string release_of(const std::string& compiler) {
  std::vector<std::string> parts = split(compiler.substr(compiler.find(' ') + 1), '.');
  parts.resize(2);
  return join(parts, ".");
}

void take(const Arguments& arguments, const db::Answer& answer, kernels::Workload& workload,
          kernels::EmitRequest& request) {
  const Key& key = answer.study.key;
  request.config = answer.verdict.winner.trial.config;
  request.problem.sizes.insert(key.problem.sizes.begin(), key.problem.sizes.end());
  request.problem.cases = key.problem.cases;
  request.problem.cases.erase(db::mean_case);
  if (!answer.study.properties.empty()) workload.attach({answer.study.properties});
  const std::string compiler = arguments.text("built-with");
  if (!compiler.empty() &&
      (key.platform.backend != "cuda" || release_of(compiler) != release_of(key.platform.compiler)))
    note(fmt::format("{} was tuned with {}, but is built with {}; another config may be faster",
                     key.workload.name, key.platform.compiler, compiler));
}

void take_current(const Arguments& arguments, const db::Database& database, db::Query query,
                  kernels::Workload& workload, kernels::EmitRequest& request) {
  const db::Answer answer = db::find_best(database, query);
  remark_on(answer, query);
  take(arguments, answer, workload, request);
  query.gpu = answer.study.key.platform.model;
  for (const Problem& other : answer.alternatives) {
    if (other.cases != answer.study.key.problem.cases || workload.preferences().language) continue;
    query.problem = other;
    request.other_winners.emplace_back(other,
                                       db::find_best(database, query).verdict.winner.trial.config);
  }
}

/// Parameters that it does not know get their defaults.
bool take_previous(const Arguments& arguments, const db::Database& database, db::Query query,
                   kernels::Workload& workload, kernels::EmitRequest& request) {
  query.source.reset();
  kernels::EmitRequest trial = request;
  try {
    take(arguments, db::find_best(database, query), workload, trial);
    const Problem problem = workload.resolve(trial.problem, kernels::Need::nothing);
    Space(fix(workload.space(problem, {}), trial.config));
  } catch (const db::NoMatch&) {
    return false;
  } catch (const InputError&) {
    return false;
  }
  request = trial;
  return true;
}

}  // namespace

void add_winners(const Arguments& arguments, kernels::Workload& workload,
                 kernels::EmitRequest& request) {
  db::Query query = query_from(arguments, workload.name());
  hold_to(workload, arguments, query);
  const std::string path = database_path(arguments);
  const bool lenient = arguments.has("for-build");
  if (lenient && !std::filesystem::exists(path))
    return note(fmt::format("{} is missing, so {} gets its default config", path, query.workload));
  const db::Database database = db::open_results(path);
  try {
    take_current(arguments, database, query, workload, request);
  } catch (const db::NoMatch& error) {
    if (!lenient) throw;
    const bool previous = take_previous(arguments, database, query, workload, request);
    note(
        fmt::format("{}\nGoing on with {}.", error.what(),
                    previous ? "the previous winner, which is still valid" : "the default config"));
  }
}

void add_build_files(const kernels::Workload& workload, const kernels::EmitRequest& request,
                     std::vector<File>& files) {
  const std::string name = request.name.empty() ? identifier(workload.name()) : request.name;
  File c{name + "_sources.c", "typedef int " + name + "_has_sources;\n"};
  File cuda{name + "_sources.cu"};
  for (const File& file : files) {
    if (file.path.ends_with(".c")) c.text += "#include \"" + file.path + "\"\n";
    if (file.path.ends_with(".cu")) cuda.text += "#include \"" + file.path + "\"\n";
    if (!file.path.ends_with(".cl") || !workload.preferences().language) continue;
    c.text += fmt::format("const char {}_source[] =\n", name);
    for (const std::string& line : split(file.text, '\n'))
      c.text += "  " + reports::string_literal(line + "\n") + "\n";
    c.text += ";\n";
  }
  if (workload.preferences().language) {
    db::Answer answer;
    answer.study.key = {workload.id(), request.problem, {"any device"}};
    answer.sizes = request.problem.sizes;
    answer.recipe = workload.recipe(request.problem);
    answer.study.key.workload.name = name;
    answer.verdict.winner.trial.config = request.config;
    const std::optional<Build> build = work_out(answer.recipe, request.config, answer.sizes);
    if (!build)
      throw InputError("{} is not valid at {}", to_text(request.config), to_text(request.problem));
    answer.build = *build;
    files.push_back({name + "_config.h", reports::selection_header(answer, {answer})});
  }
  append(files, {c, cuda});
  std::string all;
  for (const File& file : files) all += file.text;
  files.push_back({name + ".stamp", hash_hex(all) + "\n"});
}

}  // namespace warptune::cli
