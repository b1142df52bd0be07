// `best`: the winner, for people and for builds.

#include <algorithm>

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "db/import.hpp"
#include "db/portable.hpp"
#include "reports/header.hpp"
#include "reports/winner.hpp"
#include "tuner/cli/lookup.hpp"

namespace warptune::cli {
namespace {

db::Query best_query(const Arguments& arguments, const db::Database& database) {
  const std::string operand = arguments.operand();
  db::Query query = query_from(arguments, workload_name(operand));
  if (db::is_recording(operand)) {
    if (query.gpu.empty()) query.gpu = db::recording_names(operand).second;
    return query;
  }
  if (!kernels::is_target(operand)) return query;
  // A user's file, or a recording, may have the name of a built-in.
  if (query.workload == operand) {
    const auto studies = database.studies(operand);
    if (studies.empty()) return query;
    const std::string kind = std::ranges::max(studies, {}, &db::Study::recency).key.workload.kind;
    if (kind != "builtin" && kind != "sort") return query;
  }
  hold_to(*workload_from(arguments), arguments, query);
  return query;
}

int print_portable(const Arguments& arguments, const db::Portable& portable) {
  std::string text;
  for (size_t i = 0; i < portable.configs.size(); ++i)
    text += fmt::format("config {}: {}\n", i + 1, to_text(portable.configs[i]));
  std::vector<std::vector<std::string>> rows = {
      {"problem", "device", "config", "time over the best"}};
  Json::Array uses;
  for (const db::Portable::Use& use : portable.uses) {
    const Key& key = use.study.key;
    rows.push_back({to_text(key.problem), key.platform.model,
                    use.config ? std::to_string(*use.config + 1) : "none has passed there",
                    use.config ? fmt::format("{:.3f}", use.slowdown) : ""});
    Json& json = uses.emplace_back(reports::key_json(key));
    json.add("config", to_json(use.config));
    json.add("slowdown", use.config ? Json(use.slowdown) : Json());
  }
  print_result(
      arguments,
      Json::Object{
          {"configs", to_json(portable.configs)}, {"slowdown", portable.slowdown}, {"uses", uses}},
      fmt::format("{}\n{}\nGeometric mean: {:.3f}.\n{}", text, reports::format_table(rows),
                  portable.slowdown,
                  reports::check_remark(portable.uses[0].study.key.workload.check)));
  return exit_fine;
}

/// The finalists in their order, then the others by what the search measured.
std::vector<std::pair<Config, double>> top_of(const db::Database& database,
                                              const db::Answer& answer, size_t count) {
  const Objective objective(answer.verdict.objective, answer.study.metrics,
                            answer.study.default_config);
  std::vector<std::pair<Config, double>> top;
  const auto add = [&](const Config& config, double ms) {
    if (top.size() < count &&
        std::ranges::count(top, config, &decltype(top)::value_type::first) == 0)
      top.emplace_back(config, ms);
  };
  const std::vector<db::StoredTrial> leaders =
      database.leaders(answer.study.id, count, objective, true);
  for (const db::Standing& standing : database.standings(answer.study.id, objective)) {
    // The default is in every final, however slow it is.
    if (top.empty() || standing.trial.config != answer.study.default_config)
      add(standing.trial.config, standing.time_ms);
    if (standing.trial.config == answer.study.default_config && !standing.tied) break;
  }
  for (const db::StoredTrial& trial : leaders) add(trial.config, trial.time_ms);
  return top;
}

int run_best(const Arguments& arguments) {
  const std::string format = arguments.choice("format", {"table", "flags", "header"});
  const db::Database database = db::open_results(database_path(arguments));
  db::Query query = best_query(arguments, database);
  if (const auto count = arguments.integer("portable", 1))
    return print_portable(arguments, db::find_portable(database, query, *count));
  query.any_device = format == "header";
  const db::Answer answer = db::find_best(database, query);
  const bool stale = !query.source && !changed_files(answer.recipe).empty();
  remark_on(answer, query);
  if (arguments.has("exact") && (stale || answer.match() != "exact"))
    throw db::NoMatch("there is no exact match");
  const db::RunRecord run = database.last_run(answer.study.id);
  Json json = reports::key_json(answer.study.key);
  const Json winner = reports::winner_json(answer.study, answer.verdict);
  for (const auto& [name, value] : winner.object()) json.add(name, value);
  for (const auto& [name, value] : Json::Object{{"match", answer.match()},
                                                {"stale", stale},
                                                {"host", run.host},
                                                {"driver", run.driver},
                                                {"version", run.version},
                                                {"build", to_json(answer.build)},
                                                {"flags", to_json(answer.build.flags())}})
    json.add(name, value);
  std::string text =
      reports::winner_table(answer.study, answer.verdict) +
      fmt::format("Measured {}; last worked on by warptune {} on {}{}.\nMatch: {}{}.\n",
                  answer.verdict.winner.trial.finished, run.version, run.host,
                  run.driver.empty() ? "" : ", with driver " + run.driver, answer.match(),
                  stale ? ", but the source has changed" : "");
  if (const auto count = arguments.integer("top", 1)) {
    const auto top = top_of(database, answer, *count);
    json.add("top", map_to_vector(top, [](const auto& item) {
               return Json(Json::Object{{"config", to_json(item.first)}, {"time_ms", item.second}});
             }));
    text += "\n" + reports::format_table(map_to_vector(top, [](const auto& item) {
              return std::vector{reports::format_ms(item.second), to_text(item.first)};
            }));
  }
  if (format == "flags") text = join(map_to_vector(answer.build.flags(), shell_word), " ") + "\n";
  if (format == "header")
    json.add("header", text = reports::selection_header(
                           answer, db::find_all_winners(database, query, answer)));
  print_result(arguments, json, text);
  return exit_fine;
}

}  // namespace

Command best_command() {
  return {
      "best",
      "WORKLOAD",
      "Show the best known config",
      "warptune best gemm --size n=1024 --gpu H100",
      combine({{{"format", "NAME", "table (default), flags for a compiler, or a C header"},
                {"top", "N", "also list the N best configs"},
                {"exact", "", "exit with 1 rather than fall back to a near size or device"},
                {"portable", "K", "the K configs that lose least across the stored sizes and GPUs"},
                objective_option()},
               lookup_options(),
               source_options(),
               schedule_options()}),
      run_best};
}

}  // namespace warptune::cli
