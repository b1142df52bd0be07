// `import` and `export`: results in and out.

#include <iostream>
#include <sstream>

#include "core/error.hpp"
#include "core/serialize.hpp"
#include "core/text.hpp"
#include "db/csv_export.hpp"
#include "db/import.hpp"
#include "db/t4_export.hpp"
#include "tuner/cli/lookup.hpp"
#include "tuner/cli/regression.hpp"

namespace warptune::cli {
namespace {

namespace fs = std::filesystem;

int import_benchmarks(const Arguments& arguments) {
  const std::string label = label_from(arguments, "label");
  std::vector<BenchmarkResult> all;
  for (const std::string& file : arguments.all("operand")) {
    std::vector<BenchmarkResult> results = read_results(file);
    if (results.empty()) throw InputError("{}: has no benchmarks", file);
    std::string times;
    for (const BenchmarkResult& result : results) times += encode(result.times_ms) + result.error;
    const std::string session = hash_hex(times);
    for (BenchmarkResult& result : results) {
      if (result.session.empty()) result.session = session;
    }
    append(all, results);
  }
  db::Database database(database_path(arguments), true);
  const int64_t added = db::add_benchmarks(database, label, all);
  print_result(arguments, Json::Object{{"label", label}, {"new_results", added}},
               fmt::format("{}: {} new results\n", label, added));
  return exit_fine;
}

int run_import(const Arguments& arguments) {
  if (arguments.has("label")) return import_benchmarks(arguments);
  const std::string path = database_path(arguments);
  const Problem problem = problem_from(arguments);
  if (fs::exists(path)) db::Database(path, false);
  std::optional<db::Database> database;
  Json::Array files;
  std::string text;
  int64_t added = 0;
  for (const std::string& file : arguments.all("operand")) {
    std::vector<db::Recording> recordings = db::read_recordings(file);
    int64_t rows = 0;
    for (db::Recording& recording : recordings) {
      if (recording.study &&
          (arguments.has("workload") || arguments.has("gpu") || problem != Problem{}))
        throw InputError("{}: names its own workloads, devices and sizes", file);
      recording.workload = arguments.text("workload", recording.workload);
      recording.device = arguments.text("gpu", recording.device);
      recording.take(problem);
      rows += std::ssize(recording.trials);
    }
    if (!database) database.emplace(path, true);
    const int64_t fresh = at_place(
        file, [&] { return db::import_recordings(*database, recordings, arguments.words()); });
    added += fresh;
    const Key key = recordings[0].key();
    files.emplace_back(Json::Object{{"file", file},
                                    {"workload", key.workload.name},
                                    {"device", key.platform.model},
                                    {"studies", recordings.size()},
                                    {"rows", rows},
                                    {"new_trials", fresh}});
    text += fmt::format(
        "{}: {} new trials {}{}\n", file, fresh,
        recordings.size() > 1 ? fmt::format("in {} studies", recordings.size())
                              : fmt::format("of {} on {}", key.workload.name, key.platform.model),
        fresh < rows ? fmt::format("; {} configs keep the results that they had", rows - fresh)
                     : "");
  }
  print_result(arguments, Json::Object{{"files", files}, {"new_trials", added}}, text);
  return exit_fine;
}

int run_export(const Arguments& arguments) {
  const std::string format = arguments.choice("format", {"csv", "t4", "winners"});
  const std::string path = database_path(arguments);
  const std::string output = arguments.text("output");
  if (arguments.has("json") && output.empty())
    throw InputError("--json needs -o FILE for the results");
  if (std::error_code missing; fs::equivalent(output, path, missing))
    throw InputError("-o {}: that is the database itself", output);
  if (format == "winners" && !output.empty() && !output.ends_with(".json"))
    throw InputError("-o {}: the name of a file of winners must end in .json", output);
  const db::Database database = db::open_results(path);
  std::vector<db::Study> studies =
      db::find_studies(database, query_from(arguments, workload_name(arguments.operand())));
  if (format == "winners") studies = db::freshest(studies);
  const auto write = [&](std::ostream& out) {
    return format == "csv" ? db::export_csv(database, studies, out)
                           : db::export_t4(database, studies, format == "winners", out);
  };
  if (output.empty()) return write(std::cout), exit_fine;
  std::ostringstream text;
  const int64_t rows = write(text);
  write_file(output, output.ends_with(".gz") ? gzipped(text.view()) : std::move(text).str());
  print_result(arguments, Json::Object{{"file", output}, {"rows", rows}},
               fmt::format("{}: {} trials\n", output, rows));
  return exit_fine;
}

}  // namespace

Command import_command() {
  return {"import",
          "FILE...",
          "Store the results in CSV or T4 files, or in Kernel Tuner's caches",
          "warptune import gemm__A100.csv cache.json.gz",
          {database_option(),
           {"workload", "NAME", "store them under this name (default: from the file's)"},
           {"gpu", "MODEL", "and under this model"},
           {"label", "REV", "they are JSON of Google Benchmark or nvbench, for `history`"},
           problem_options()[0],
           problem_options()[1]},
          run_import};
}

Command export_command() {
  return {"export",
          "[WORKLOAD]",
          "Write each finished trial, or just the winners",
          "warptune export gemm --format csv -o gemm.csv",
          combine({{{"format", "NAME", "csv (default), t4, or winners for a small file to commit"},
                    {"output,o", "FILE",
                     "write here, gzipped if it ends in .gz (default: standard output)"}},
                   lookup_options()}),
          run_export};
}

}  // namespace warptune::cli
