#pragma once

// How the commands that read results ask for them.

#include "tuner/cli/common.hpp"

namespace warptune::cli {

Options lookup_options();

/// A file stands for the workload that is named by its stem.
std::string workload_name(const std::string& operand);

/// Holds the query to what `workload` is today, and to its objective.
void hold_to(const kernels::Workload& workload, const Arguments& arguments, db::Query& query);

/// Tells the user of any fall-back, and of any change to the files that were tuned.
void remark_on(const db::Answer& answer, const db::Query& query);

}  // namespace warptune::cli
