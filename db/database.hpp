#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "core/objective.hpp"
#include "core/recipe.hpp"
#include "core/space.hpp"
#include "core/trial.hpp"

namespace warptune::db {

class Sql;

/// All trials under one key.
struct Study {
  int64_t id = 0;
  Key key;
  Config default_config;
  /// Where it stands among the workload's studies: the one last worked on has the greatest.
  int64_t recency = 0;
  bool has_result = false;
  Metrics metrics;
  Properties properties;
};

/// Who stored a trial, and how. `begin_run` fills in the host, the version and an empty `started`.
struct RunRecord {
  std::string driver;
  std::vector<std::string> command;
  std::string strategy;
  int64_t seed = 0;
  std::string started;
  std::string host;
  std::string version;
  WARPTUNE_FIELDS(driver, command, strategy, seed, started, host, version)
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
  /// Zero if it was not measured.
  double energy_j = 0;
  std::map<std::string, double> kernel_ms;
};

/// The trials of a study that failed alike.
struct Failures {
  Status status = Status::ok;
  std::string cause;
  int64_t count = 0;
  /// The first of them.
  Config config;
  std::string log;
};

/// A finalist's result. The true median is between `low_ms` and `high_ms` with 96% confidence.
struct Standing {
  StoredTrial trial;
  double time_ms = 0;
  double low_ms = 0;
  double high_ms = 0;
  bool tied = false;
  double energy_j = 0;
};

/// The results store. Each change is one transaction. Threads may share it.
class Database {
 public:
  /// Only a writable database is created if it is missing. One with no name is temporary.
  Database(const std::string& path, bool writable);
  Database(Database&&) noexcept;
  ~Database();

  /// Adds the study too, if it is new. If it is not, `refresh` replaces what describes it.
  Run begin_run(const Study& study, const SpaceDefinition& space, const Recipe& recipe,
                const RunRecord& record, bool refresh = true);
  /// Does nothing if another process has stored the same config meanwhile.
  void add_trial(const Run& run, const Trial& trial);
  /// Records, on the disk, that a config is about to be tried. Returns how often this host has gone
  /// down during earlier attempts at it. Its trial, or `drop_attempt`, removes the record.
  int64_t add_attempt(const Run& run, const Config& config);
  void drop_attempt(const Run& run, const Config& config);
  std::vector<Config> attempts(int64_t study) const;
  /// A further measurement of a stored trial. A `repeat` replaces its time.
  void add_reading(const Run& run, const Trial& trial, Purpose purpose);
  /// For a finalist that fails where it had passed. It also loses its standing.
  void fail_trial(int64_t trial, Status status, const std::string& log);
  /// Takes each finalist's rounds, and the standings under each objective's key.
  void store_final(const Run& run, const std::map<int64_t, std::vector<Measurement>>& rounds,
                   const std::map<std::string, std::vector<Standing>>& standings);

  /// Of one workload, or of all if `workload` is empty.
  std::vector<Study> studies(const std::string& workload) const;
  SpaceDefinition space(int64_t study) const;
  Recipe recipe(int64_t study) const;
  /// The latest first.
  std::vector<RunRecord> runs(int64_t study, int64_t most = -1) const;
  RunRecord last_run(int64_t study) const { return runs(study, 1).at(0); }
  std::vector<std::string> workloads() const;
  /// In the order in which they finished.
  void for_each_trial(int64_t study, const std::function<void(const StoredTrial&)>& visit,
                      int64_t most = -1) const;
  /// The number of trials, by the name of their status.
  std::map<std::string, int64_t> count_statuses(int64_t study) const;
  /// The most common first.
  std::vector<Failures> failures(int64_t study) const;
  std::optional<StoredTrial> find_trial(int64_t study, const Config& config) const;
  /// The best correct trials, by what the search measured. Of those with the very same
  /// measurements, as one binary gives, only the first, unless `twins` are wanted.
  std::vector<StoredTrial> leaders(int64_t study, size_t count, const Objective& objective,
                                   bool twins = false) const;
  /// Best first. Empty if no final has been held.
  std::vector<Standing> standings(int64_t study, const Objective& objective) const;

  Sql& sql() const { return *sql_; }

 private:
  std::unique_ptr<Sql> sql_;
};

}  // namespace warptune::db
