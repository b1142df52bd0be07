#pragma once

#include "db/database.hpp"

namespace warptune::db {

WARPTUNE_ENUM(JobState, waiting, searching, finished, skipped, failed)

/// One problem of a campaign, on one model of device.
struct JobRecord {
  int64_t number = 0;
  std::string title;
  std::string device;
  JobState state = JobState::waiting;
  std::string note;
  /// Zero until it has one.
  int64_t study = 0;
  std::string objective = "time";
  /// The winner before this campaign; its time is zero if there was none.
  Config before;
  double before_ms = 0;
};

struct CampaignRecord {
  std::string name;
  int64_t shard = 0;
  int64_t shards = 1;
  std::string host;
  std::string started;
  /// Empty if it has none, and while it has not ended.
  std::string deadline;
  std::string ending;
  double silent_seconds = 0;
  std::vector<JobRecord> jobs;
};

/// Returns its id. Of `campaign`, only the name, the shard and the jobs are read.
int64_t begin_campaign(Database& database, const CampaignRecord& campaign,
                       std::optional<double> seconds);
void store_job(Database& database, int64_t campaign, const JobRecord& job);
/// A sign of life; with an `ending`, the last.
void touch_campaign(Database& database, int64_t campaign, const std::string& ending = "");

/// The latest run of each shard of the campaign called `name`, or else of the latest campaign.
std::vector<CampaignRecord> latest_campaign(const Database& database, const std::string& name);

}  // namespace warptune::db
