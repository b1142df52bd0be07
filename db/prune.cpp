#include "db/prune.hpp"

#include "db/sql.hpp"

namespace warptune::db {

void delete_studies(Database& database, const std::vector<Study>& studies) {
  Sql& sql = database.sql();
  // Children go first, so nothing dangles. The check would scan whole tables for each run.
  sql.run("PRAGMA foreign_keys = OFF");
  sql.write([&] {
    for (const Study& study : studies) {
      sql.run("DELETE FROM measurements WHERE trial IN (SELECT id FROM trials WHERE study = ?)",
              study.id);
      for (const char* table : {"jobs", "profiles", "attempts", "standings", "trials", "runs"})
        sql.run(fmt::format("DELETE FROM {} WHERE study = ?", table), study.id);
      sql.run("DELETE FROM studies WHERE id = ?", study.id);
    }
  });
  if (!studies.empty()) sql.run("VACUUM");
}

}  // namespace warptune::db
