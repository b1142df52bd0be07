// warptune-bench-counts TARGET [options]: what one variant does on the interpreter, beside the
// roofline and, for a sort, beside CUB. It starts itself again, with --once, under the interpreter.

#include <algorithm>
#include <iostream>

#include "core/error.hpp"
#include "core/text.hpp"
#include "reports/winner.hpp"
#include "tests/bench/counts/once.hpp"
#include "tests/support/sass/machine.hpp"

namespace warptune::counts {
namespace {

using Words = std::vector<std::string>;

/// The counts that are shown, by their names in the interpreter's JSON.
const Words counted = {"launches",          "instructions", "flops",
                       "shared_wavefronts", "sectors",      "l2_bytes"};

/// Without the arguments of a template, which compilers and users spell differently.
std::string stem_of(const std::string& kernel) { return kernel.substr(0, kernel.find('<')); }

/// The kernels of the variant's plan. The tuner has run others around them.
Json::Array own_kernels(const Json& section, const Json& variant) {
  Json::Array kernels;
  for (const Json& kernel : section["kernels"].array()) {
    const auto is_it = [&](const Json& name) {
      return stem_of(name.string()) == stem_of(kernel["name"].string());
    };
    if (std::ranges::any_of(variant["kernels"].array(), is_it)) kernels.push_back(kernel);
  }
  return kernels;
}

/// How often the tuner has run the plan.
int64_t runs_of(const Json::Array& kernels, const Json& variant) {
  int64_t launches = 0;
  for (const Json& kernel : kernels) launches += kernel["launches"].integer();
  if (launches == 0) throw EnvironmentError("no kernel that ran has the name of one in the plan");
  return launches / variant["launches"].integer();
}

/// The counts of `kernels` in each of `runs` runs.
Json row_of(const std::string& name, const Json::Array& kernels, int64_t runs, double model_us) {
  Json row = Json::Object{{"name", name}};
  for (const std::string& count : counted) {
    int64_t sum = 0;
    for (const Json& kernel : kernels) sum += kernel[count].integer();
    row.add(count, sum / runs);
  }
  row.add("model_us", model_us);
  row.add("capped",
          std::ranges::any_of(kernels, [](const Json& k) { return k["capped"].boolean(); }));
  return row;
}

/// The time of the executed arithmetic at its peak rate, or of the least traffic at DRAM's.
Json roofline_of(const Json::Array& kernels, const Json& variant) {
  const sass::Machine& machine = sass::h100;
  const auto runs = static_cast<double>(runs_of(kernels, variant));
  double arithmetic_us = 0;
  for (const Json& kernel : kernels) {
    const Json& classes = kernel["by_class"];
    const int flops_per_cycle = classes["tensor"].integer() > 0 ? machine.tensor_half_flops
                                : classes["fp64"].integer() > classes["fp32"].integer()
                                    ? 2 * machine.fp64_lanes
                                    : 2 * machine.fp32_lanes;
    arithmetic_us += kernel["flops"].real() / runs / flops_per_cycle / machine.multiprocessors /
                     machine.cycles_per_us;
  }
  const double dram_us = variant["min_dram_bytes"].real() / machine.dram_bytes_per_us;
  return Json::Object{{"dram_bytes", variant["min_dram_bytes"]},
                      {"bound", arithmetic_us > dram_us ? "arithmetic" : "dram"},
                      {"model_us", std::max(arithmetic_us, dram_us)}};
}

Json summarise(const Json& variant, const Json& counts, bool sampled) {
  Json result = Json::Object{{"workload", variant["workload"]},
                             {"problem", variant["problem"]},
                             {"config", variant["config"]},
                             {"device", variant["device"]},
                             {"sampled", sampled}};
  Json::Array peers;
  for (const Json& section : counts["sections"].array()) {
    const std::string& label = section["label"].string();
    if (label == own_section) {
      const Json::Array kernels = own_kernels(section, variant);
      const int64_t runs = runs_of(kernels, variant);
      result.add("total", row_of(label, kernels, runs, variant["model_us"].real()));
      result.add("kernels", map_to_vector(kernels, [&](const Json& kernel) {
                   Json row = row_of(kernel["name"].string(), {kernel}, runs,
                                     kernel["model_us"].real() / static_cast<double>(runs));
                   row.add("bound", kernel["bound"]);
                   return row;
                 }));
      result.add("roofline", roofline_of(kernels, variant));
    } else if (label.starts_with("cub::")) {
      peers.push_back(
          row_of(label, section["kernels"].array(), 1, section["total"]["model_us"].real()));
    }
  }
  result.add("peers", peers);
  return result;
}

std::string text_of(const Json& result) {
  std::vector<Words> rows = {{""}};
  append(rows[0], counted);
  append(rows[0], {"modelled us", "ours / this", "bound"});
  const double ours_us = result["total"]["model_us"].real();
  const auto add = [&](const std::string& name, const Json& row, bool is_baseline) {
    Words& cells = rows.emplace_back(Words{name});
    for (const std::string& count : counted)
      cells.push_back(row[count].is_null() ? "" : row[count].compact());
    const double us = row["model_us"].real();
    append(cells, {fmt::format("{:.2f}", us),
                   is_baseline && us > 0 ? fmt::format("{:.2f}", ours_us / us) : "",
                   row["bound"].is_null() ? "" : row["bound"].string()});
  };
  add(own_section, result["total"], false);
  for (const Json& kernel : result["kernels"].array())
    add("  " + kernel["name"].string(), kernel, false);
  add("roofline", result["roofline"], true);
  bool capped = result["total"]["capped"].boolean();
  for (const Json& peer : result["peers"].array()) {
    add(peer["name"].string(), peer, true);
    capped = capped || peer["capped"].boolean();
  }
  return fmt::format(
      "{} ({}) on {}\nconfig: {}\n\n{}\nCounts are {}{}. Times are modelled, not measured.\n",
      result["workload"].string(), result["problem"].string(), result["device"].string(),
      result["config"].string(), reports::format_table(rows),
      result["sampled"].boolean() ? "scaled from a sample" : "exact",
      capped ? ", and too low, since a long thread was cut off" : "");
}

int count(const cli::Arguments& arguments) {
  if (arguments.has("once")) {
    std::cout << run_once(arguments).compact();
    return cli::exit_fine;
  }
  const TemporaryFolder folder;
  const std::string interpreter = SOURCE_FOLDER "/tests/support/sass/run";
  Words command = {interpreter, "--build", BUILD_FOLDER, "--json", folder / "counts"};
  if (arguments.has("sample")) command.emplace_back("--sample");
  append(command, {"--", helper_path("warptune-bench-counts"), "--once"});
  append(command, {arguments.words().begin() + 2, arguments.words().end()});
  const Completed done = run_command(command, Seconds(1e9));
  if (done.status != 0) {
    // The interpreter's table of partial counts follows the cause, and its faults follow that.
    std::cerr << done.err.substr(0, done.err.find("sass: "))
              << done.err.substr(std::min(done.err.find("sass: fault: "), done.err.size()));
    return done.status == cli::exit_usage ? cli::exit_usage : cli::exit_environment;
  }
  const Json result = summarise(Json::parse(done.out), Json::parse(read_file(folder / "counts")),
                                arguments.has("sample"));
  cli::print_result(arguments, result, text_of(result));
  return cli::exit_fine;
}

cli::Command command() {
  return {"bench-counts",
          "TARGET",
          "Count what one variant does on the interpreter, and model its time",
          "warptune-bench-counts gemm --size m=4096,n=4096,k=4096 --sample",
          cli::combine({{{"sample", "", "run a few blocks of each kernel, and scale their counts"},
                         {"zeros", "", "give a loop nest zeros, and so skip its slow reference"},
                         {"no-cub", "", "leave out CUB, whose first build takes a while"},
                         {"once", "", "only run the variant; for use under the interpreter"}},
                        cli::problem_options(),
                        cli::config_options(),
                        cli::source_options(),
                        cli::schedule_options()}),
          count};
}

}  // namespace
}  // namespace warptune::counts

int main(int argc, char** argv) {
  using namespace warptune;
  // The command line's code takes this for one of its own commands.
  const auto as_program = [](const std::string& text) {
    return replace_all(text, "warptune bench-", "warptune-bench-");
  };
  try {
    const cli::Command command = counts::command();
    counts::Words words = {"warptune", command.name};
    append(words, {argv + 1, argv + argc});
    const cli::Arguments arguments(command, words);
    if (!arguments.has("help")) {
      catch_interrupts();
      return command.run(arguments);
    }
    std::cout << as_program(cli::help_text(command));
    return cli::exit_fine;
  } catch (const std::exception& error) {
    std::cerr << "warptune-bench-counts: " << as_program(error.what()) << '\n';
    return dynamic_cast<const InputError*>(&error) != nullptr ? cli::exit_usage
                                                              : cli::exit_environment;
  }
}
