// `best` and `export`: the commands that read the database.

#include <algorithm>
#include <iostream>
#include <sstream>

#include "core/error.hpp"
#include "core/text.hpp"
#include "db/csv_export.hpp"
#include "db/recording.hpp"
#include "reports/winner.hpp"
#include "tuner/cli/common.hpp"

namespace warptune::cli {
namespace {

namespace fs = std::filesystem;

/// A file stands for the workload that is named by its stem.
std::string workload_name(const std::string& operand) {
  const fs::path path = operand;
  if (db::is_recording(operand)) return db::recording_names(operand).first;
  return contains(" .c .scop .toml .json ", " " + lower_case(path.extension()) + " ")
             ? path.stem().string()
             : operand;
}

/// Holds the query to the source that `operand` is today, where that can be known.
void require_current_source(const Arguments& arguments, db::Query& query) {
  if (db::is_recording(arguments.operand())) {
    if (query.gpu.empty()) query.gpu = db::recording_names(arguments.operand()).second;
    return;
  }
  if (!kernels::is_target(arguments.operand())) return;
  const auto workload = workload_from(arguments);
  const WorkloadId current = workload->id();
  if (!arguments.has("objective") && !workload->preferences().objective.empty())
    query.objective = workload->preferences().objective;
  // A user's file may have the name of a built-in.
  if (query.workload == arguments.operand()) {
    const auto studies = db::Database(database_path(arguments), false).studies(query.workload);
    const auto last = std::ranges::max_element(studies, {}, &db::Study::recency);
    if (last == studies.end() || last->key.workload.kind != current.kind) return;
  }
  query.workload = current.name;
  query.source = current;
}

int run_best(const Arguments& arguments) {
  arguments.choice("format", {"table"});
  db::Query query = query_from(arguments, workload_name(arguments.operand()));
  require_current_source(arguments, query);
  const db::Answer answer = look_up(arguments, query);
  Json json = reports::key_json(answer.study.key);
  json.add("match", answer.match());
  const Json winner = reports::winner_json(answer.study, answer.verdict);
  for (const auto& [name, value] : winner.object()) json.add(name, value);
  print_result(
      arguments, json,
      reports::winner_table(answer.study, answer.verdict) + "Match: " + answer.match() + ".\n");
  return exit_fine;
}

int run_export(const Arguments& arguments) {
  arguments.choice("format", {"csv"});
  const std::string path = database_path(arguments);
  const std::string output = arguments.text("output");
  if (arguments.has("json") && output.empty()) throw InputError("--json needs -o FILE for the CSV");
  if (std::error_code missing; fs::equivalent(output, path, missing)) {
    throw InputError("-o {}: that is the database itself", output);
  }
  const db::Database database(path, false);
  const auto studies =
      db::find_studies(database, query_from(arguments, workload_name(arguments.operand())));
  if (output.empty()) {
    db::export_csv(database, studies, std::cout);
    return exit_fine;
  }
  std::ostringstream text;
  const int64_t rows = db::export_csv(database, studies, text);
  write_file(output, text.view());
  print_result(arguments, Json::Object{{"file", output}, {"rows", rows}},
               fmt::format("{}: {} trials\n", output, rows));
  return exit_fine;
}

Options lookup_options() {
  Option device = device_option();
  device.help = "use the results of this device's model";
  return combine({{database_option(), gpu_option(), device}, problem_options()});
}

}  // namespace

Command best_command() {
  return {"best",
          "WORKLOAD",
          "Show the best known config",
          "warptune best gemm --size n=1024 --gpu H100",
          combine({{{"format", "table", "the form of the output"}, objective_option()},
                   lookup_options(),
                   source_options(),
                   schedule_options()}),
          run_best};
}

Command export_command() {
  return {"export",
          "[WORKLOAD]",
          "Write a row for each finished trial",
          "warptune export gemm --format csv -o gemm.csv",
          combine({{{"format", "csv", "the form of the output"},
                    {"output,o", "FILE", "write here (default: standard output)"}},
                   lookup_options()}),
          run_export};
}

}  // namespace warptune::cli
