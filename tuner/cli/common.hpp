#pragma once

// Options that several commands share, and how they are read.

#include "core/json.hpp"
#include "db/lookup.hpp"
#include "kernels/workload.hpp"
#include "tuner/cli/arguments.hpp"
#include "tuner/run/setup.hpp"

namespace warptune::cli {

constexpr int exit_fine = 0;
constexpr int exit_finding = 1;
constexpr int exit_usage = 2;
constexpr int exit_environment = 3;
constexpr int exit_interrupted = 130;

using Options = std::vector<Option>;

Options combine(std::initializer_list<Options> groups);
Options problem_options();
Options config_options();
Options source_options();
Options schedule_options();
Options compiler_options();
Option objective_option();
Option device_option();
Option database_option();
Option gpu_option();

Problem problem_from(const Arguments& arguments);
kernels::NestOptions nest_options_from(const Arguments& arguments);
std::unique_ptr<kernels::Workload> workload_from(const Arguments& arguments);
Config config_from(const Arguments& arguments);
/// The values that `--config` and `--sizes` give.
Config fixed_from(const Arguments& arguments, kernels::Workload& workload);
/// `limits` with `--max-shared-memory` applied.
Limits limits_from(const Arguments& arguments, Limits limits);
tuner::DeviceRequest device_request_from(const Arguments& arguments);
std::string database_path(const Arguments& arguments);

/// What `--size`, `--case`, `--gpu` and `--device` ask about `workload`.
db::Query query_from(const Arguments& arguments, const std::string& workload);

/// A remark on standard error.
void note(const std::string& text);
/// Prints the result as JSON or as text, whichever was asked for.
void print_result(const Arguments& arguments, const Json& json, const std::string& text);

Command devices_command();
Command init_command();
Command space_command();
Command check_command();
Command tune_command();
Command campaign_command();
Command status_command();
Command merge_command();
Command best_command();
Command emit_command();
Command extract_command();
Command list_command();
Command show_command();
Command prune_command();
Command import_command();
Command export_command();
Command bench_command();
Command compare_command();
Command history_command();
Command profile_command();
Command report_command();
Command manual_command();

std::vector<Command> all_commands();

}  // namespace warptune::cli
