#pragma once

#include "tuner/campaign/campaign.hpp"

namespace warptune::tuner {

struct Submission {
  std::string array_job;
  std::string merge_job;
  size_t tasks = 0;
  /// Has the scripts, the logs and the tasks' snapshots.
  std::string folder;
};

/// Submits a job array with a task for each shard, and a merge into the database that follows it.
/// Each task gets `time` from its own start, and ends by the moment `until` in any case.
Submission submit_to_slurm(const CampaignFile& file, const CampaignOptions& options,
                           std::optional<Seconds> until);

}  // namespace warptune::tuner
