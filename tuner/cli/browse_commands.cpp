// `list`, `show`, `report` and `prune`: what a database holds.

#include <algorithm>

#include "core/text.hpp"
#include "db/import.hpp"
#include "db/prune.hpp"
#include "db/sql.hpp"
#include "reports/page.hpp"
#include "reports/winner.hpp"
#include "tuner/cli/lookup.hpp"

namespace warptune::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr int64_t usual_limit = 50;

std::vector<db::Study> selected(const Arguments& arguments, const db::Database& database) {
  if (arguments.operand().empty() && database.studies("").empty()) return {};
  std::vector<db::Study> studies =
      db::find_studies(database, query_from(arguments, workload_name(arguments.operand())));
  if (const auto id = arguments.integer("study", 1)) {
    std::erase_if(studies, [&](const db::Study& study) { return study.id != *id; });
    if (studies.empty()) throw db::NoMatch(fmt::format("there is no study {}", *id));
  }
  return studies;
}

std::pair<Json::Array, std::string> describe(const db::Database& database,
                                             const std::vector<db::Study>& studies) {
  Json::Array items;
  Rows rows = {{"study", "workload", "device", "compiler", "trials", "best", "last run", ""}};
  for (const db::Study& study : studies) {
    const Key& key = study.key;
    const std::map<std::string, int64_t> statuses = database.count_statuses(study.id);
    int64_t trials = 0;
    for (const auto& [name, count] : statuses) trials += count;
    const std::optional<db::Verdict> verdict = db::verdict_of(database, study);
    const std::string stale = db::why_stale(database, study);
    const std::string started = database.last_run(study.id).started;
    Json& json = items.emplace_back(reports::key_json(key));
    for (const auto& [name, value] :
         Json::Object{{"study", study.id},
                      {"trials", trials},
                      {"statuses", to_json(statuses)},
                      {"last_run", started},
                      {"time_ms", verdict ? Json(verdict->winner.time_ms) : Json()},
                      {"stale", stale.empty() ? Json() : Json(stale)}})
      json.add(name, value);
    rows.push_back({std::to_string(study.id), reports::title_of(key.workload.name, key.problem),
                    key.platform.model, key.platform.compiler, std::to_string(trials),
                    verdict ? reports::format_ms(verdict->winner.time_ms) : "-",
                    started.substr(0, 16),
                    std::string(key.workload.check == Check::none ? "UNCHECKED " : "") +
                        (stale.empty() ? "" : "stale: " + stale)});
  }
  return {items, reports::format_table(rows)};
}

int run_list(const Arguments& arguments) {
  const db::Database database = db::open_results(database_path(arguments));
  const std::vector<db::Study> studies = selected(arguments, database);
  if (!arguments.has("runs")) {
    const auto [items, table] = describe(database, studies);
    print_result(arguments, Json::Object{{"studies", items}}, table);
    return exit_fine;
  }
  Json::Array items;
  Rows rows = {{"study", "started", "host", "driver", "command"}};
  for (const db::Study& study : studies) {
    for (const db::RunRecord& run : database.runs(study.id)) {
      items.emplace_back(to_json(run)).add("study", study.id);
      rows.push_back({std::to_string(study.id), run.started, run.host, run.driver,
                      join(map_to_vector(run.command, shell_word), " ")});
    }
  }
  print_result(arguments, Json::Object{{"runs", items}}, reports::format_table(rows));
  return exit_fine;
}

int show_trial(const Arguments& arguments, const db::Database& database, int64_t id) {
  Json json = Json::Object{};
  std::string text;
  database.sql().each(
      "SELECT workload, device, checked_by, status, finished, log, config, resources, sizes, cases "
      "FROM results WHERE trial = ?",
      [&](db::Row& row) {
        for (const char* name : {"workload", "device", "checked_by", "status", "finished", "log"})
          json.add(name, row.text());
        for (const char* name : {"config", "resources", "sizes", "cases"})
          json.add(name, Json::parse(row.text()));
      },
      id);
  if (json.object().empty()) throw db::NoMatch(fmt::format("there is no trial {}", id));
  for (const auto& [name, value] : json.object())
    text +=
        fmt::format("{}: {}\n", name, value.is<std::string>() ? value.string() : value.compact());
  json.add("measurements", database.sql().all(
                               "SELECT purpose, samples_ms, kernel_ms, coalesce(conditions, "
                               "'null') FROM measurements WHERE trial = ? ORDER BY id",
                               [&](db::Row& row) {
                                 const Json taken =
                                     Json::Object{{"purpose", row.text()},
                                                  {"samples_ms", Json::parse(row.text())},
                                                  {"kernel_ms", Json::parse(row.text())},
                                                  {"conditions", Json::parse(row.text())}};
                                 text += fmt::format("{}: {} ms\n", taken["purpose"].string(),
                                                     taken["samples_ms"].compact());
                                 return taken;
                               },
                               id));
  print_result(arguments, json, text);
  return exit_fine;
}

int run_show(const Arguments& arguments) {
  const db::Database database = db::open_results(database_path(arguments));
  if (const auto id = arguments.integer("trial", 1)) return show_trial(arguments, database, *id);
  const std::vector<db::Study> studies = selected(arguments, database);
  if (studies.empty()) throw db::NoMatch("the database has no results");
  const db::Study study = std::ranges::max(studies, {}, &db::Study::recency);
  if (studies.size() > 1)
    note(fmt::format("showing study {}, the latest of {}; see `warptune list` and --study",
                     study.id, studies.size()));
  const int64_t limit = arguments.integer("limit", 1).value_or(usual_limit);
  Json json = reports::key_json(study.key);
  Rows rows = {{"trial", "status", "time", "config", ""}};
  json.add(
      "trials",
      database.sql().all(
          fmt::format(
              "SELECT id, status, time_ms, config, log FROM trials WHERE study = ? AND {} LIMIT ?",
              arguments.has("failed") ? "status <> 'ok' ORDER BY id"
                                      : "status = 'ok' ORDER BY time_ms"),
          [&](db::Row& row) {
            const auto [id, status, ms, config, log] =
                std::tuple{row.integer(), row.text(), row.real(), row.json<Config>(), row.text()};
            rows.push_back({std::to_string(id), status, ms > 0 ? reports::format_ms(ms) : "-",
                            to_text(config), cause_in(log)});
            return Json(Json::Object{{"trial", id},
                                     {"status", status},
                                     {"time_ms", ms > 0 ? Json(ms) : Json()},
                                     {"config", to_json(config)},
                                     {"log", log}});
          },
          study.id, limit));
  const std::vector<db::Failures> failures = database.failures(study.id);
  json.add("failures", map_to_vector(failures, reports::failures_json));
  print_result(arguments, json,
               describe(database, {study}).second + "\n" + reports::format_table(rows) +
                   (failures.empty() ? ""
                                     : "\nFailures (see --failed and --trial):\n" +
                                           reports::failures_table(failures, usual_limit)));
  return exit_fine;
}

int run_report(const Arguments& arguments) {
  const std::string path = database_path(arguments);
  const std::string output = arguments.text("output", "warptune.html");
  if (std::error_code missing; std::filesystem::equivalent(output, path, missing))
    throw InputError("-o {}: that is the database itself", output);
  const db::Database database = db::open_results(path);
  const std::vector<db::Study> studies = selected(arguments, database);
  const std::string page =
      reports::report_page(database, studies, workload_name(arguments.operand()));
  write_file(output, page);
  print_result(arguments,
               Json::Object{{"file", output}, {"studies", studies.size()}, {"bytes", page.size()}},
               fmt::format("{}: {} studies\n", output, studies.size()));
  return exit_fine;
}

int run_prune(const Arguments& arguments) {
  if (arguments.operand().empty() && !arguments.has("stale") && !arguments.has("older-than") &&
      !arguments.has("study"))
    throw InputError("say what to delete: a workload, --study, --stale or --older-than");
  const std::string path = database_path(arguments);
  const db::Database reader(path, false);
  const std::optional<Seconds> age = arguments.duration("older-than");
  std::vector<db::Study> studies = selected(arguments, reader);
  std::erase_if(studies, [&](const db::Study& study) {
    return (arguments.has("stale") && db::why_stale(reader, study).empty()) ||
           (age &&
            reader.sql()
                    .run("SELECT unixepoch() - unixepoch(?)", reader.last_run(study.id).started)
                    .value_or(0) < static_cast<int64_t>(age->count()));
  });
  const auto [items, table] = describe(reader, studies);
  const bool dry = arguments.has("dry-run");
  if (!dry && !studies.empty()) {
    db::Database database(path, true);
    db::delete_studies(database, studies);
  }
  print_result(arguments, Json::Object{{"studies", items}, {"deleted", !dry}},
               fmt::format("{}{} {} studies.\n", studies.empty() ? "" : table,
                           dry ? "Would delete" : "Deleted", studies.size()));
  return exit_fine;
}

Option study_option() { return {"study", "N", "only the study with this number in `list`"}; }

}  // namespace

Command list_command() {
  return {"list",
          "[WORKLOAD]",
          "List the stored studies, or their runs",
          "warptune list gemm --gpu H100",
          combine({{{"runs", "", "list each command that has worked on them"}, study_option()},
                   lookup_options()}),
          run_list};
}

Command show_command() {
  return {"show",
          "[WORKLOAD]",
          "Show a study's trials, or one trial's log and samples",
          "warptune show gemm --failed",
          combine({{{"failed", "", "the failed trials, and not the fastest"},
                    {"limit", "N", "at most this many (default: 50)"},
                    {"trial", "N", "all about this trial"},
                    study_option()},
                   lookup_options()}),
          run_show};
}

Command report_command() {
  return {"report",
          "[WORKLOAD]",
          "Write one HTML page of the results, which works offline",
          "warptune report -o report.html",
          combine({{{"output,o", "FILE", "the page (default: warptune.html)"}}, lookup_options()}),
          run_report};
}

Command prune_command() {
  return {
      "prune",
      "[WORKLOAD]",
      "Delete studies, with their trials",
      "warptune prune --stale --older-than 90d --dry-run",
      combine({{{"stale", "", "only those whose problem has been tuned since, from other source"},
                {"older-than", "DURATION", "only those last worked on so long ago"},
                {"dry-run", "", "show them, and delete nothing"},
                study_option()},
               lookup_options()}),
      run_prune};
}

}  // namespace warptune::cli
