// `bench` and `profile`: the commands that measure a known config.

#include <algorithm>

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "db/import.hpp"
#include "reports/bottleneck.hpp"
#include "reports/comparison_formats.hpp"
#include "reports/history.hpp"
#include "reports/winner.hpp"
#include "tuner/bench/session.hpp"
#include "tuner/cli/lookup.hpp"
#include "tuner/cli/regression.hpp"
#include "tuner/run/tune.hpp"

namespace warptune::cli {
namespace {

namespace fs = std::filesystem;
using tuner::Benchmark;
using Rows = std::vector<std::vector<std::string>>;

constexpr int64_t most_processes = 1000;
constexpr int64_t usual_retune_evaluations = 50;

Options measuring_options() {
  return combine({{device_option(),
                   database_option(),
                   {"config", "name=value,...", "this config, and not the winner", true},
                   {"cache", "STATE", "flushed or warm (default: as it was tuned)"},
                   {"timer", "NAME", "cupti or events (default: as it was tuned)"}},
                  compiler_options(),
                  problem_options(),
                  source_options(),
                  schedule_options()});
}

tuner::Overrides overrides_from(const Arguments& arguments) {
  return {
      device_request_from(arguments),
      arguments.has("cache")
          ? std::optional(from_json<CacheState>(arguments.choice("cache", names_of<CacheState>())))
          : std::nullopt};
}

Benchmark named_benchmark(const Arguments& arguments) {
  const tuner::Overrides overrides = overrides_from(arguments);
  return {"",
          tuner::Origin{arguments.operand(), nest_options_from(arguments)}.relative(),
          problem_from(arguments),
          config_from(arguments),
          overrides.device,
          overrides.cache};
}

std::optional<db::Database> open_if_there(const std::string& path) {
  return fs::exists(path) ? std::optional(db::Database(path, false)) : std::nullopt;
}

std::vector<Benchmark> suite_from(const Arguments& arguments, tuner::DeviceFinder& devices) {
  const std::optional<db::Database> opened =
      arguments.has("winners") ? std::optional(db::open_results(arguments.text("winners")))
                               : open_if_there(database_path(arguments));
  const db::Database* database = opened ? &*opened : nullptr;
  const tuner::Overrides overrides = overrides_from(arguments);
  const bool named = !arguments.operand().empty();
  if (arguments.has("campaign") && named) throw InputError("give a target or --campaign, not both");
  if (arguments.has("config") && !named) throw InputError("--config needs a target");
  if (arguments.has("campaign"))
    return tuner::campaign_benchmarks(arguments.text("campaign"), database, overrides, devices);
  const bool target = named && kernels::is_target(arguments.operand());
  std::vector<Benchmark> suite;
  try {
    if (opened && !arguments.has("config"))
      suite = tuner::stored_winners(
          *opened, {workload_name(arguments.operand()), {}, problem_from(arguments)},
          target ? std::optional(named_benchmark(arguments).origin) : std::nullopt, overrides,
          devices, note);
  } catch (const db::NoMatch& error) {
    if (!target) throw InputError("nothing to measure: {}", error.what());
  }
  if (suite.empty() && named)
    return {tuner::with_best_config(named_benchmark(arguments), database, devices)};
  return suite;
}

/// A row for each benchmark of one side.
std::pair<Json::Array, std::string> summary_of(const std::vector<BenchmarkResult>& results) {
  std::map<BenchmarkKey, std::pair<std::vector<double>, const BenchmarkResult*>> all;
  for (const BenchmarkResult& result : results) {
    if (result.error.empty()) all[result.key].first.push_back(median(result.times_ms));
    all[result.key].second = &result;
  }
  Json::Array items;
  Rows rows = {{"benchmark", "device", "time", "range over the processes"}};
  for (const auto& [key, entry] : all) {
    const auto& [times, last] = entry;
    const bool ok = last->error.empty();
    items.emplace_back(Json::Object{{"name", key.name},
                                    {"device", key.device},
                                    {"timer", key.timer},
                                    {"cache", key.cache},
                                    {"time_ms", ok ? Json(median(times)) : Json()},
                                    {"processes_ms", to_json(times)},
                                    {"error", last->error},
                                    {"facts", to_json(last->facts)}});
    const bool unchecked =
        last->facts.contains("checked by") && last->facts.at("checked by") == "none";
    rows.push_back({key.name + (unchecked ? " UNCHECKED" : ""), key.device,
                    ok ? reports::format_ms(median(times)) : "FAILED",
                    ok ? reports::format_ms(std::ranges::min(times)) + " to " +
                             reports::format_ms(std::ranges::max(times))
                       : cause_in(last->error)});
  }
  return {items, reports::format_table(rows)};
}

/// Tunes each benchmark that is slower than under the base label, and measures its new winner.
std::pair<Json::Array, std::string> retune(const Arguments& arguments, const db::Database& database,
                                           const std::vector<Benchmark>& suite,
                                           const std::vector<BenchmarkResult>& results,
                                           tuner::Bench& bench,
                                           const tuner::SessionOptions& session) {
  const std::vector<BenchmarkResult> base =
      db::benchmarks_under(database, arguments.text("retune"));
  const reports::CompareOptions options =
      compare_options(arguments, &database, {arguments.text("label")});
  Json::Array items;
  std::string text;
  for (const reports::Comparison& loss : reports::compare(base, results, options)) {
    if (loss.verdict != reports::Outcome::slower) continue;
    Benchmark benchmark = *std::ranges::find_if(suite, [&](const Benchmark& b) {
      const BenchmarkKey key = tuner::key_of(b, bench);
      return key.name == loss.key.name && key.device == loss.key.device;
    });
    const auto workload =
        kernels::open_workload(benchmark.origin.target, benchmark.origin.source, note);
    const tuner::DeviceInfo device = bench.device(benchmark.device, workload->preferences()).info();
    Problem problem = benchmark.problem;
    problem.cases.erase(db::mean_case);
    bench.restart();
    const tuner::TuneResult tuned = tuner::tune(
        *workload, problem, device,
        {.run = {.jobs = tuner::usual_jobs(device), .notify = note},
         .evaluations = arguments.integer("evals", 1).value_or(usual_retune_evaluations),
         .cache = from_json<CacheState>(loss.key.cache),
         .over = benchmark.origin.over,
         .target = benchmark.origin.target,
         .source = benchmark.origin.source,
         .database = database_path(arguments),
         .command = arguments.words()});
    if (tuned.tally.stop == tuner::Stop::interrupted) throw Interrupted();
    if (!tuned.verdict) continue;
    benchmark.config = tuned.verdict->winner.trial.config;
    const std::vector<reports::Comparison> all = reports::compare(
        base, tuner::run_session({benchmark}, {""}, bench, session)[0].results, options);
    const reports::Comparison& after = *std::ranges::find(all, loss.key, &reports::Comparison::key);
    const double change = after.change().value_or(loss.change().value());
    const bool back = change < options.least_effect;
    items.emplace_back(Json::Object{{"name", loss.key.name},
                                    {"config", to_json(benchmark.config)},
                                    {"change_before", loss.change().value()},
                                    {"change", change},
                                    {"verdict", name_of(after.verdict)},
                                    {"wins_back", back}});
    text += fmt::format(
        "{} was {} on the base. The new winner, {}, is {} ({}): it {} the time back.\n",
        loss.key.name, reports::format_change(loss.change().value()), to_text(benchmark.config),
        reports::format_change(change), name_of(after.verdict), back ? "wins" : "does not win");
  }
  return {items, items.empty() ? "Nothing is shown to be slower, so nothing was tuned.\n" : text};
}

/// The other checkout first, if there is one.
std::vector<std::string> roots_from(const Arguments& arguments,
                                    const std::vector<Benchmark>& suite) {
  const auto is_there = [](const Benchmark& b) {
    return !b.origin.is_file() || fs::exists(b.origin.target);
  };
  if (suite.empty())
    throw InputError(
        "nothing to measure: no winner is stored for this machine; tune first, or name a target");
  if (std::ranges::none_of(suite, is_there))
    throw InputError(
        "{}: no such file; run `bench` in the folder where `tune` ran, or name the file",
        suite[0].origin.target);
  if (!arguments.has("against")) return {""};
  if (!fs::is_directory(arguments.text("against")))
    throw InputError("--against {}: no such folder", arguments.text("against"));
  for (const Benchmark& benchmark : suite) {
    if (benchmark.origin.is_file() && fs::path(benchmark.origin.target).is_absolute())
      throw InputError("--against: {} is not under this folder, so both sides would be that file",
                       benchmark.origin.target);
  }
  return {arguments.text("against"), ""};
}

int run_bench(const Arguments& arguments) {
  const std::string label = label_from(arguments, "label");
  const std::string base_label =
      arguments.has("base-label") ? label_from(arguments, "base-label") : label + "~base";
  if (base_label == label) throw InputError("--base-label must differ from --label");
  const std::string path = database_path(arguments);
  if (std::error_code missing; fs::equivalent(arguments.text("output"), path, missing))
    throw InputError("-o {}: that is the database itself", path);
  if (arguments.has("retune"))
    db::require_label(db::Database(path, false), arguments.text("retune"));
  tuner::SessionOptions options{.least_effect = least_effect_from(arguments),
                                .strict = arguments.has("config")};
  options.processes = arguments.integer("processes", 1, most_processes).value_or(options.processes);
  options.most_processes =
      arguments.integer("most-processes", 1, most_processes).value_or(4 * options.processes);
  tuner::Bench bench(note);
  const std::vector<Benchmark> suite = suite_from(arguments, bench.finder);
  const std::vector<tuner::GoogleRuns> runs =
      tuner::run_session(suite, roots_from(arguments, suite), bench, options);
  const std::vector<BenchmarkResult>& results = runs.back().results;
  if (results.empty()) throw EnvironmentError("no benchmark fits this device");
  db::Database database(path, true);
  if (runs.size() > 1) db::add_benchmarks(database, base_label, runs[0].results);
  db::add_benchmarks(database, label, results);
  if (arguments.has("output")) write_file(arguments.text("output"), runs.back().json());
  auto [items, text] = summary_of(results);
  Json json = Json::Object{{"label", label}, {"benchmarks", items}};
  bool bad =
      std::ranges::any_of(results, [](const BenchmarkResult& r) { return !r.error.empty(); });
  if (runs.size() > 1) {
    const std::vector<reports::Comparison> all =
        reports::compare(runs[0].results, results, {options.least_effect});
    json.add("comparison", reports::comparison_json(all));
    text = reports::comparison_text(all, "");
    bad = std::ranges::any_of(all, &reports::Comparison::is_bad);
  }
  if (arguments.has("retune")) {
    const auto [retuned, lines] = retune(arguments, database, suite, results, bench, options);
    json.add("retuned", retuned);
    text += "\n" + lines;
  }
  print_result(arguments, json, text);
  return bad ? exit_finding : exit_fine;
}

int run_bare(const Arguments& arguments, tuner::Specimen& specimen) {
  const tuner::Variant variant = specimen.verify();
  std::vector<std::string> kernels;
  for (const auto& [program, compiled] : variant.builds)
    append(kernels, map_to_vector(program.kernels, std::mem_fn(&Kernel::name)));
  print_result(
      arguments,
      Json::Object{{"config", to_json(specimen.config())},
                   {"kernels", to_json(kernels)},
                   {"status", name_of(variant.trial.status)},
                   {"log", variant.trial.log}},
      fmt::format("Ran {} once, with {}: {}\n{}", join(kernels), to_text(specimen.config()),
                  name_of(variant.trial.status), variant.trial.log));
  return variant.ok() ? exit_fine : exit_finding;
}

void store_profile(const Arguments& arguments, const tuner::Specimen& specimen,
                   const db::Profile& profile) {
  const tuner::Subject& subject = specimen.subject();
  db::Database database(database_path(arguments), true);
  const db::Run run = database.begin_run({.key = subject.key,
                                          .default_config = subject.whole.default_config(),
                                          .properties = subject.properties},
                                         subject.whole.definition(), subject.recipe,
                                         {subject.driver, arguments.words(), "profile"}, false);
  db::add_profile(database, run.study, specimen.config(), profile);
}

int run_profile(const Arguments& arguments) {
  const std::optional<db::Database> database = open_if_there(database_path(arguments));
  tuner::Bench bench(note);
  tuner::Specimen specimen(tuner::with_best_config(named_benchmark(arguments),
                                                   database ? &*database : nullptr, bench.finder),
                           bench, arguments.has("config"));
  if (arguments.has("bare")) return run_bare(arguments, specimen);
  BenchmarkResult timed = specimen.measure();
  if (!timed.error.empty())
    throw db::NoMatch(fmt::format("--config {}: {}", to_text(specimen.config()), timed.error));
  const std::vector<std::string> asked = split(join(arguments.all("metric"), ","), ',');
  const tuner::Counted counted = specimen.profile(asked);
  if (counted.unknown_metric) throw InputError("--metric: {}", counted.problem);
  const db::Profile profile{median(timed.times_ms), counted.counters};
  const bool counters = counted.problem.empty();
  if (counters) store_profile(arguments, specimen, profile);
  const std::optional<reports::Roofline> roofline = reports::roofline_of(profile);
  timed.facts.erase(BenchmarkResult::code_fact);
  Json json = reports::key_json(specimen.subject().key);
  for (const auto& [name, value] :
       Json::Object{{"config", to_json(specimen.config())},
                    {"time_ms", profile.time_ms},
                    {"facts", to_json(timed.facts)},
                    {"counters", to_json(profile.counters)},
                    {"roofline", to_json(roofline)},
                    {"bottleneck", counters ? Json(reports::bottleneck_of(profile)) : Json()},
                    {"no_counters", counters ? Json() : Json(counted.problem)}})
    json.add(name, value);
  Rows rows = {{"time", reports::format_ms(profile.time_ms)}};
  for (const Facts& facts : {timed.facts, reports::counter_facts(profile.counters)}) {
    for (const auto& [what, value] : facts) rows.push_back({what, value});
  }
  for (const std::string& name : asked)
    rows.push_back({name, profile.counters.contains(name)
                              ? fmt::format("{:.6g}", profile.counters.at(name))
                              : "-"});
  if (roofline)
    rows.push_back({"roofline", fmt::format("{:.4g} of {:.4g} GFLOP/s; {:.4g} of {:.4g} GB/s; "
                                            "{:.3g} FLOP/byte, with the ridge at {:.3g}",
                                            roofline->flops / 1e9, roofline->peak_flops / 1e9,
                                            roofline->bytes / 1e9, roofline->peak_bytes / 1e9,
                                            roofline->flops / std::max(1.0, roofline->bytes),
                                            roofline->peak_flops / roofline->peak_bytes)});
  print_result(
      arguments, json,
      fmt::format(
          "{} on {}\n\n{}\n{}\n{}", timed.key.name, timed.key.device, reports::format_table(rows),
          counters ? reports::bottleneck_of(profile) : "No counters: " + counted.problem + ".",
          reports::check_remark(specimen.subject().key.workload.check)));
  return exit_fine;
}

}  // namespace

Command bench_command() {
  return {
      "bench",
      "[TARGET]",
      "Measure the stored winners again, from today's source, under a label",
      "warptune bench --label \"$(git rev-parse --short HEAD)\"",
      combine({{{"label", "REV", "the name to store the results under"},
                {"winners", "FILE", "take the configs from what `export --format winners` wrote"},
                {"campaign", "FILE", "measure this campaign's workloads"},
                {"processes", "N", "how many fresh processes measure each (default: 5)"},
                {"against", "FOLDER", "another checkout: measure both in turn, and compare"},
                {"base-label", "REV", "the label of that checkout (default: REV~base)"},
                {"most-processes", "N",
                 "for those that stay undecided there (default: four times as many)"},
                least_effect_option(),
                {"retune", "LABEL", "tune those that are slower than under this label"},
                {"evals", "N", "the budget of each such search (default: 50)"},
                {"output,o", "FILE", "also write Google Benchmark's JSON"}},
               measuring_options()}),
      run_bench};
}

Command profile_command() {
  return {"profile",
          "TARGET",
          "Show the hardware counters and the bottleneck of the winner, or of one config",
          "warptune profile gemm --metric sm__inst_executed.sum",
          combine({{{"metric", "NAME", "a further metric of CUPTI", true},
                    {"bare", "", "just run it once, without CUPTI, as Nsight needs"}},
                   measuring_options()}),
          run_profile};
}

}  // namespace warptune::cli
