#pragma once

// What `bench`, `compare` and `history` share.

#include "reports/comparison.hpp"
#include "tuner/cli/common.hpp"

namespace warptune::cli {

Option least_effect_option();
double least_effect_from(const Arguments& arguments);

/// Throws InputError unless the option's value can be a label.
std::string label_from(const Arguments& arguments, const std::string& option);

/// With the noise that the labels of `database` show, but for those `left_out`. It may be null.
reports::CompareOptions compare_options(const Arguments& arguments, const db::Database* database,
                                        const std::vector<std::string>& left_out);

/// Reads a file of Google Benchmark or nvbench.
std::vector<BenchmarkResult> read_results(const std::string& path);

}  // namespace warptune::cli
