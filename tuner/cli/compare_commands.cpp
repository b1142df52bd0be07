// `compare` and `history`: whether it has become slower, and when.

#include <algorithm>
#include <future>
#include <set>

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "reports/comparison_formats.hpp"
#include "reports/history.hpp"
#include "tuner/cli/regression.hpp"

namespace warptune::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t labels_for_noise = 30;
constexpr int64_t usual_labels = 500;
constexpr int64_t most_labels = 10'000;
constexpr size_t longest_label = 200;

std::vector<BenchmarkResult> read_side(const std::vector<std::string>& sources,
                                       const db::Database* database) {
  constexpr size_t most_at_once = 8;
  std::vector<BenchmarkResult> all;
  std::vector<std::future<std::vector<BenchmarkResult>>> reading;
  const auto collect = [&] {
    for (auto& one : std::exchange(reading, {}))
      std::ranges::move(one.get(), std::back_inserter(all));
  };
  std::set<std::string> seen;
  for (const std::string& source : sources) {
    const bool file = fs::exists(source) && !fs::is_directory(source);
    if (!seen.insert(file && fs::is_regular_file(source) ? fs::canonical(source).string() : source)
             .second)
      throw InputError("{} is given twice on one side, but is only one run", source);
    if (!file && (database == nullptr || (source.ends_with(".json") &&
                                          std::ranges::count(db::labels(*database), source) == 0)))
      throw InputError("{}: no such file{}", source,
                       database == nullptr ? ", and no database to have such a label" : "");
    if (!file) db::require_label(*database, source);
    reading.push_back(std::async(std::launch::async, [=] {
      return file ? read_results(source) : db::benchmarks_under(*database, source);
    }));
    if (reading.size() == most_at_once) collect();
  }
  collect();
  return all;
}

std::string advice_on(const Arguments& arguments, const std::vector<reports::Comparison>& all) {
  const std::vector<std::string> base = arguments.all("base");
  const std::vector<std::string> next = arguments.all("new");
  const bool ours = std::ranges::any_of(all, [](const reports::Comparison& one) {
    return one.verdict == reports::Outcome::slower && !one.key.cache.empty();
  });
  if (!ours || base.size() != 1 || next.size() != 1 || fs::is_regular_file(base[0]) ||
      fs::is_regular_file(next[0]))
    return "";
  return fmt::format(
      "To see whether another config wins the time back: warptune bench --label {} --retune {}",
      shell_word(next[0]), shell_word(base[0]));
}

int run_compare(const Arguments& arguments) {
  const std::string format = arguments.choice("format", {"text", "markdown", "junit", "json"});
  if (!arguments.has("new")) throw InputError("--new is missing; see `warptune compare --help`");
  std::optional<db::Database> opened;
  if (const std::string path = database_path(arguments); fs::exists(path))
    opened.emplace(path, false);
  const db::Database* database = opened ? &*opened : nullptr;
  const std::vector<BenchmarkResult> base = arguments.has("base")
                                                ? read_side(arguments.all("base"), database)
                                            : opened ? db::baselines(*opened)
                                                     : std::vector<BenchmarkResult>{};
  if (base.empty() && !arguments.has("base"))
    throw InputError("--base is missing, and `history --accept` has set no baseline");
  const std::vector<reports::Comparison> all =
      reports::compare(base, read_side(arguments.all("new"), database),
                       compare_options(arguments, database, arguments.all("new")));
  const std::string advice = advice_on(arguments, all);
  fmt::print("{}", arguments.has("json") || format == "json"
                       ? reports::comparison_json(all).pretty() + "\n"
                   : format == "junit"    ? reports::comparison_junit(all)
                   : format == "markdown" ? reports::comparison_markdown(all, advice)
                                          : reports::comparison_text(all, advice));
  return std::ranges::any_of(all, &reports::Comparison::is_bad) ? exit_finding : exit_fine;
}

int run_history(const Arguments& arguments) {
  const std::string path = database_path(arguments);
  const db::Database database(path, false);
  if (arguments.has("accept")) {
    db::require_label(database, arguments.text("accept"));
    db::Database writable(path, true);
    const std::vector<std::string> names =
        db::accept(writable, arguments.text("accept"), arguments.operand());
    print_result(arguments, Json::Object{{"accepted", to_json(names)}},
                 fmt::format("{} is now the baseline of {} benchmarks.\n", arguments.text("accept"),
                             names.size()));
    return exit_fine;
  }
  std::vector<db::Series> all =
      db::histories(database, arguments.integer("last", 1, most_labels).value_or(usual_labels));
  std::erase_if(all, [&](const db::Series& series) {
    return !contains(series.key.name, arguments.operand());
  });
  if (all.empty())
    throw InputError(
        "no labelled results{}; `bench --label` and `import --label` store them",
        arguments.operand().empty() ? "" : " have '" + arguments.operand() + "' in their name");
  const std::vector<reports::History> histories =
      reports::analyse_histories(std::move(all), least_effect_from(arguments));
  print_result(arguments,
               Json::Object{{"benchmarks", map_to_vector(histories, reports::history_json)}},
               reports::history_text(histories));
  for (const reports::History& history : histories) {
    if (std::ranges::any_of(history.trend.shifts,
                            [&](const reports::Shift& shift) { return history.stands(shift); }))
      return exit_finding;
  }
  return exit_fine;
}

}  // namespace

Option least_effect_option() {
  return {"least-effect", "PERCENT", "no smaller change counts (default: 2)"};
}

double least_effect_from(const Arguments& arguments) {
  if (!arguments.has("least-effect")) return reports::usual_least_effect;
  const Value value = parse_value(replace_all(arguments.text("least-effect"), "%", ""));
  if (std::holds_alternative<std::string>(value) || !(real_of(value) > 0) || real_of(value) > 1000)
    throw InputError("--least-effect: '{}' is not a positive percentage",
                     arguments.text("least-effect"));
  return real_of(value) / 100;
}

std::string label_from(const Arguments& arguments, const std::string& option) {
  std::string label = arguments.text(option);
  if (trim(label).empty() || label.size() > longest_label ||
      std::ranges::any_of(label, [](unsigned char c) { return c < ' '; }))
    throw InputError("--{} needs a name of up to {} bytes on one line, such as a revision", option,
                     longest_label);
  return label;
}

reports::CompareOptions compare_options(const Arguments& arguments, const db::Database* database,
                                        const std::vector<std::string>& left_out) {
  return {least_effect_from(arguments), arguments.has("across"),
          database == nullptr ? std::vector<db::Series>{}
                              : db::histories(*database, labels_for_noise, left_out)};
}

std::vector<BenchmarkResult> read_results(const std::string& path) {
  const std::string text = read_text(path, size_t{1} << 30);
  return at_place(path, [&] { return read_benchmarks(text); });
}

Command compare_command() {
  return {
      "compare",
      "",
      "Tell whether benchmarks have become slower",
      "warptune compare --base main --new HEAD --format markdown",
      {{"base", "A...",
        "labels, or JSON files of Google Benchmark or nvbench (default: the accepted baselines)",
        true},
       {"new", "B...", "the same; each file is one process", true},
       {"format", "NAME", "text (default), markdown, junit or json"},
       least_effect_option(),
       {"across", "", "compare even if the device, timer or cache state differs"},
       database_option()},
      run_compare};
}

Command history_command() {
  return {"history",
          "[PART OF A NAME]",
          "Find the labels at which benchmarks changed, and slow drift",
          "warptune history gemm",
          {{"accept", "LABEL", "make this the baseline, so that earlier changes no longer count"},
           {"last", "N", "only so many of the latest labels (default: 500)"},
           least_effect_option(),
           database_option()},
          run_history};
}

}  // namespace warptune::cli
