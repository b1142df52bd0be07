#pragma once

// Runs the user's own `main` so that it changes none of their files.

#include "kernels/host_program.hpp"

namespace warptune::kernels {

struct ShieldedRun {
  /// Such as "exited with status 1".
  std::string ending;
  /// The end of what it wrote to standard error.
  std::string last_words;
  /// The files and folders that it looked at, with their state, for `are_unchanged`.
  std::string files_read;
};

/// Builds `files` and runs them in the current folder, with no input. What the program writes goes
/// to copies that are then dropped, except within `results`. It is ended if it prints too much, and
/// with this process. Throws InputError if it cannot be built.
ShieldedRun run_shielded(const std::vector<File>& files, const std::filesystem::path& results);

bool are_unchanged(std::string_view files_read);

}  // namespace warptune::kernels
