#include "db/profiles.hpp"

#include "db/sql.hpp"

namespace warptune::db {

void add_profile(Database& database, int64_t study, const Config& config, const Profile& profile) {
  database.sql().write([&] {
    database.sql().run(
        fmt::format(
            "INSERT INTO profiles VALUES (?, ?, {}, ?, ?) ON CONFLICT DO UPDATE SET stored = "
            "excluded.stored, time_ms = excluded.time_ms, counters = json_patch(counters, "
            "excluded.counters)",
            now),
        study, encode(config), profile.time_ms, encode(profile.counters));
  });
}

std::optional<Profile> find_profile(const Database& database, int64_t study, const Config& config) {
  std::optional<Profile> profile;
  database.sql().each(
      "SELECT time_ms, counters FROM profiles WHERE study = ? AND config = ?",
      [&](Row& row) { profile = {row.real(), row.json<Counters>()}; }, study, encode(config));
  return profile;
}

}  // namespace warptune::db
