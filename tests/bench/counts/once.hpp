#pragma once

// The half of the counts benchmark that runs under the interpreter.

#include "tuner/cli/common.hpp"

namespace warptune::counts {

/// The label of the section of counts that holds our variant. Those after it are CUB's.
constexpr const char* own_section = "warptune";

/// Times the variant that `arguments` ask for as the tuner would, and for a sort runs CUB on the
/// same keys. Returns what the counts do not tell: the problem, the config, the kernels and
/// launches of the plan, its modelled time and its least traffic.
Json run_once(const cli::Arguments& arguments);

}  // namespace warptune::counts
