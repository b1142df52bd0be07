#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "core/space.hpp"
#include "core/trial.hpp"

namespace warptune::db {

/// All trials under one key.
struct Study {
  int64_t id = 0;
  Key key;
  Config default_config;
  /// Where it stands among the workload's studies: the one last worked on has the greatest.
  int64_t recency = 0;
  bool has_result = false;
};

/// Who stored a trial, and how.
struct Provenance {
  std::string driver;
  std::vector<std::string> command;
  std::string strategy;
  int64_t seed = 0;
};

struct Run {
  int64_t id = 0;
  int64_t study = 0;
};

struct StoredTrial {
  int64_t id = 0;
  Config config;
  Status status = Status::ok;
  double time_ms = 0;
  std::vector<Resources> resources;
  std::string finished;
};

/// A finalist's result. The true median is between `low_ms` and `high_ms` with 96% confidence.
struct Standing {
  StoredTrial trial;
  double time_ms = 0;
  double low_ms = 0;
  double high_ms = 0;
  bool tied = false;
};

/// The results store. Each change is one transaction. For one thread at a time.
class Database {
 public:
  /// Only a writable database is created if it is missing.
  Database(const std::string& path, bool writable);
  Database(Database&&) noexcept;
  ~Database();

  /// Adds the study too, if it is new.
  Run begin_run(const Key& key, const Space& space, const Provenance& provenance);
  /// Does nothing if another process has stored the same config meanwhile.
  void add_trial(const Run& run, const Trial& trial);
  /// For a finalist that fails where it had passed. It also loses its standing.
  void fail_trial(int64_t trial, Status status, const std::string& log);
  /// `measurements[i]` are the rounds of `standings[i]`.
  void store_final(const Run& run, const std::vector<Standing>& standings,
                   const std::vector<std::vector<Measurement>>& measurements);

  /// Of one workload, or of all if `workload` is empty.
  std::vector<Study> studies(const std::string& workload) const;
  SpaceDefinition space(int64_t study) const;
  /// In the order in which they finished.
  void for_each_trial(int64_t study, const std::function<void(const StoredTrial&)>& visit) const;
  /// The number of trials, by the name of their status.
  std::map<std::string, int64_t> count_statuses(int64_t study) const;
  std::optional<StoredTrial> find_trial(int64_t study, const Config& config) const;
  /// The correct trials with the least search time.
  std::vector<StoredTrial> fastest(int64_t study, size_t count) const;
  /// Best first. Empty if no final has been held.
  std::vector<Standing> standings(int64_t study) const;

 private:
  class Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace warptune::db
