#include "db/campaigns.hpp"

#include "core/process.hpp"
#include "db/sql.hpp"

namespace warptune::db {

int64_t begin_campaign(Database& database, const CampaignRecord& campaign,
                       std::optional<double> seconds) {
  int64_t id = 0;
  database.sql().write([&] {
    id = database.sql()
             .run(fmt::format("INSERT INTO campaigns VALUES (NULL, ?, ?, ?, ?, {0}, {0}, "
                              "strftime('%Y-%m-%dT%H:%M:%SZ', 'now', ?), NULL)"
                              " ON CONFLICT DO UPDATE SET ending = NULL RETURNING id",
                              now),
                  campaign.name, campaign.shard, campaign.shards, host_name(),
                  seconds ? fmt::format("{:.0f} seconds", *seconds) : "none")
             .value();
    for (const JobRecord& job : campaign.jobs) store_job(database, id, job);
  });
  return id;
}

void store_job(Database& database, int64_t campaign, const JobRecord& job) {
  database.sql().write([&] {
    database.sql().run(
        "INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, nullif(?, 0))",
        campaign, job.number, job.title, job.device, name_of(job.state), job.note, job.study,
        job.objective, encode(job.before), job.before_ms);
  });
}

void touch_campaign(Database& database, int64_t campaign, const std::string& ending) {
  database.sql().write([&] {
    database.sql().run(
        fmt::format("UPDATE campaigns SET seen = {}, ending = nullif(?, '') WHERE id = ?", now),
        ending, campaign);
  });
}

std::vector<CampaignRecord> latest_campaign(const Database& database, const std::string& name) {
  Sql& sql = database.sql();
  return sql.all(
      "SELECT id, name, shard, shards, host, max(started), deadline, ending, (julianday() - "
      "julianday(seen)) * 86400 FROM campaigns"
      " WHERE (name, shards) = (SELECT name, shards FROM campaigns WHERE ?1 IN (name, '') ORDER BY "
      "started DESC) GROUP BY shard ORDER BY shard",
      [&](Row& row) {
        const int64_t id = row.integer();
        return CampaignRecord{
            row.text(),
            row.integer(),
            row.integer(),
            row.text(),
            row.text(),
            row.text(),
            row.text(),
            row.real(),
            sql.all(
                "SELECT number, title, device, state, note, study, objective, before_config, "
                "before_ms FROM jobs WHERE campaign = ? ORDER BY number",
                [](Row& job) {
                  return JobRecord{job.integer(), job.text(),    job.text(), job.named<JobState>(),
                                   job.text(),    job.integer(), job.text(), job.json<Config>(),
                                   job.real()};
                },
                id)};
      },
      name);
}

}  // namespace warptune::db
