#pragma once

#include "tuner/campaign/file.hpp"

namespace warptune::tuner {

struct CampaignOptions {
  std::optional<Seconds> time;
  /// In place of the file's.
  std::vector<std::string> devices;
  std::optional<size_t> jobs;
  size_t shard = 0;
  size_t shards = 1;
  std::string database;
  /// If given, the campaign works on a private copy of `database` on this host's disk, and replaces
  /// this file by a snapshot now and then. It resumes from the last snapshot.
  std::string publish;
  Seconds publish_period{60};
  std::vector<std::string> command;
  kernels::Notify notify;
};

struct CampaignResult {
  bool interrupted = false;
  /// The share of the devices' time that went to checking and timing.
  double busy = 0;
  size_t trials = 0;
  std::vector<std::string> retirements;
};

CampaignResult run_campaign(const CampaignFile& file, const CampaignOptions& options);

}  // namespace warptune::tuner
