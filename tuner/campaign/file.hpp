#pragma once

#include "tuner/run/setup.hpp"

namespace warptune::tuner {

/// One `[[workload]]` of a campaign file.
struct Entry {
  std::string place;
  std::string target;
  kernels::NestOptions source;
  DeviceRequest device;
  TuneOptions options;
  std::optional<CacheState> cache;
  /// With the weight of each.
  std::vector<std::pair<Problem, double>> problems;
};

struct SlurmSettings {
  /// Zero for one for each problem, up to 64.
  int64_t tasks = 0;
  /// Zero for as many at once as Slurm allows.
  int64_t max_running = 0;
  std::string gres;
  std::vector<std::string> options;
  std::vector<std::string> merge_options;
};

struct CampaignFile {
  static constexpr size_t max_problems = 100'000;

  std::string path;
  std::optional<Seconds> time;
  std::string until;
  std::vector<std::string> devices;
  /// How many devices stand in for each recording's.
  size_t replay_devices = 1;
  std::vector<Entry> entries;
  SlurmSettings slurm;

  std::string name() const { return std::filesystem::path(path).stem(); }
  size_t problems() const;
};

/// Throws InputError, with the line, for any mistake that shows without a device.
CampaignFile read_campaign(const std::string& path);

/// The time until the next `07:00` here, or until a moment such as `@1798873200`.
Seconds time_until(const std::string& moment);

}  // namespace warptune::tuner
