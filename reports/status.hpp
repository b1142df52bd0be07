#pragma once

#include "core/json.hpp"
#include "db/campaigns.hpp"

namespace warptune::reports {

struct Summary {
  Json json;
  std::string text;
  /// The jobs that have failed.
  size_t failed = 0;
};

/// How far a campaign's shards are, each job's winner and its gains, and the failures by cause.
Summary campaign_status(const db::Database& database,
                        const std::vector<db::CampaignRecord>& shards);

/// The same for each study, where no campaign has been run.
Summary studies_status(const db::Database& database);

}  // namespace warptune::reports
