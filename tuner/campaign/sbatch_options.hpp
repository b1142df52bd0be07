#pragma once

// Reading the options for sbatch that a campaign file gives as a list of words.

#include <optional>
#include <string>
#include <vector>

namespace warptune::tuner {

/// The value of the last option in `words` that has one of `names`, such as `--array` or `-a`.
std::optional<std::string> sbatch_option(const std::vector<std::string>& words,
                                         const std::vector<std::string>& names);

bool asks_for_gpus(const std::vector<std::string>& words);

/// `words` without what only a task that tunes should have: GPUs, a whole node, and the jobs that
/// it waits for.
std::vector<std::string> options_for_merging(const std::vector<std::string>& words);

}  // namespace warptune::tuner
