#pragma once

// What `bench` and `profile` measure.

#include "db/lookup.hpp"
#include "tuner/run/origin.hpp"
#include "tuner/run/setup.hpp"

namespace warptune::tuner {

/// One config of one problem, to be built from the source as it is today.
struct Benchmark {
  std::string workload;
  Origin origin;
  Problem problem;
  /// Empty for the default.
  Config config;
  DeviceRequest device;
  std::optional<CacheState> cache;
};

/// Finds each kind of device once.
class DeviceFinder {
 public:
  const DeviceInfo& find(const std::string& name, const std::string& compiler);

 private:
  std::map<std::pair<std::string, std::string>, DeviceInfo> found_;
};

/// What the command line asks of every benchmark. What is empty is as it was tuned.
struct Overrides {
  DeviceRequest device;
  std::optional<CacheState> cache;
};

/// The latest winner of each stored problem that fits `query`, on this machine's devices. `origin`
/// replaces the stored one.
std::vector<Benchmark> stored_winners(const db::Database& database, const db::Query& query,
                                      const std::optional<Origin>& origin,
                                      const Overrides& overrides, DeviceFinder& devices,
                                      const kernels::Notify& notify);

/// `benchmark` with its problem filled in, and with the best known config, if there is one.
/// `database` may be null.
Benchmark with_best_config(Benchmark benchmark, const db::Database* database,
                           DeviceFinder& devices);

/// Each problem of each workload of a campaign file.
std::vector<Benchmark> campaign_benchmarks(const std::string& path, const db::Database* database,
                                           const Overrides& overrides, DeviceFinder& devices);

/// The device as it is found, before it is configured.
const DeviceInfo& device_for(const DeviceRequest& request, const kernels::Preferences& preferences,
                             DeviceFinder& devices);

}  // namespace warptune::tuner
