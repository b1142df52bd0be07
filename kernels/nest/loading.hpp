#pragma once

#include "codegen/polyhedral/nest.hpp"
#include "kernels/workload.hpp"

namespace warptune::kernels {

/// The line between the schedules of two regions in a file.
constexpr std::string_view schedule_separator = "---";

struct Loaded {
  codegen::polyhedral::Scop scop;
  /// The user's files that were read.
  std::vector<std::string> inputs;
};

/// A built-in, a .scop file, or a C file, which the helper parses.
Loaded load_target(const std::string& target, const NestOptions& options, const Notify& notify);

codegen::polyhedral::AnalysisOptions analysis_options(const NestOptions& options);

/// Covers the program's own files, its macros and the options that change the kernels. It does not
/// depend on where the files are, or on their line ends.
std::string source_hash(const codegen::polyhedral::Scop& scop,
                        const codegen::polyhedral::AnalysisOptions& options);

}  // namespace warptune::kernels
