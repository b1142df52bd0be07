#pragma once

#include "core/counters.hpp"
#include "db/database.hpp"

namespace warptune::db {

struct Profile {
  double time_ms = 0;
  Counters counters;
};

/// Keeps the config's earlier counters that these do not have.
void add_profile(Database& database, int64_t study, const Config& config, const Profile& profile);

std::optional<Profile> find_profile(const Database& database, int64_t study, const Config& config);

}  // namespace warptune::db
