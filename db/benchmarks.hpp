#pragma once

// Results under labels, for comparisons and histories.

#include "core/benchmark_file.hpp"
#include "db/database.hpp"

namespace warptune::db {

/// One benchmark under one label.
struct Revision {
  std::string label;
  /// The median of each process.
  std::vector<double> times_ms;
  bool accepted = false;
};

/// One benchmark on one device, oldest first.
struct Series {
  BenchmarkKey key;
  std::vector<Revision> revisions;
};

/// Returns how many were new.
int64_t add_benchmarks(Database& database, const std::string& label,
                       const std::vector<BenchmarkResult>& results);

/// Oldest first.
std::vector<std::string> labels(const Database& database);

/// Throws InputError, with near names, unless the label is stored.
void require_label(const Database& database, const std::string& label);

/// Where a label has been used again, its earlier results count only if they are from the same code
/// and have not failed.
std::vector<BenchmarkResult> benchmarks_under(const Database& database, const std::string& label);

/// Over the latest `most` labels, without those that are `left_out`.
std::vector<Series> histories(const Database& database, size_t most,
                              const std::vector<std::string>& left_out = {});

/// Makes `label` the baseline of its benchmarks whose names have `part`. Returns those names.
std::vector<std::string> accept(Database& database, const std::string& label,
                                const std::string& part);

/// Each benchmark's results under its latest accepted label.
std::vector<BenchmarkResult> baselines(const Database& database);

}  // namespace warptune::db
