#pragma once

#include "db/lookup.hpp"

namespace warptune::db {

/// A few configs that serve many studies.
struct Portable {
  struct Use {
    Study study;
    /// The position of the best of the configs there; empty if none has passed there.
    std::optional<size_t> config;
    /// Its time over the study's least.
    double slowdown = 0;
  };

  std::vector<Config> configs;
  std::vector<Use> uses;
  /// The geometric mean, over the studies that are served.
  double slowdown = 1;
};

/// Up to `count` configs that, among those measured, serve the most of the query's sizes and
/// devices, and lose least there.
Portable find_portable(const Database& database, const Query& query, size_t count);

}  // namespace warptune::db
