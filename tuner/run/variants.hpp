#pragma once

#include "tuner/run/options.hpp"

namespace warptune::tuner {

/// Tries one config on a lane, and returns whether it has passed. `index` counts from 0.
using Attempt = std::function<bool(size_t lane, size_t index, const Config&)>;

/// Tries the default config and then random ones, `count` in all or else the whole space, on
/// `options.jobs` lanes, and shows the progress under `title`. With `default_alone`, no other
/// starts before the default config has ended.
void try_variants(const std::string& title, const Space& space, size_t count,
                  const RunOptions& options, bool default_alone, const Attempt& attempt);

}  // namespace warptune::tuner
