#pragma once

#include <mutex>

#include "db/lookup.hpp"
#include "tuner/run/sentinel.hpp"
#include "tuner/run/subject.hpp"

namespace warptune::tuner {

/// Why a search has ended.
WARPTUNE_ENUM(Stop, evaluations, time, space, converged, failures, interrupted)

/// One search of one study: it hands out configs, and stores their trials. Threads may share it.
class Tuning {
 public:
  /// A config that is being tried.
  struct Ticket {
    size_t position;
    Config config;
  };

  struct Tally {
    /// Under the key, those of earlier runs too.
    size_t evaluations = 0;
    size_t new_evaluations = 0;
    size_t failed = 0;
    size_t pending = 0;
    /// The trials since the last gain of over a percent.
    size_t since_gain = 0;
    /// The trials that were measured again after a drift.
    size_t repeated = 0;
    std::optional<double> best_ms;
    std::optional<Stop> stop;
  };

  /// Begins a run in the database, and takes up what earlier ones have tried.
  Tuning(Subject subject, db::Database& database, TuneOptions options);

  /// Reads the precedents anew, which other searches may have added to.
  void warm_start();

  /// Nothing once the search has ended.
  std::optional<Ticket> begin();
  /// Evaluates the config, and stores its trial. After an exception it counts as never tried.
  void complete(size_t lane, const Ticket& ticket);
  /// Ends the search, unless it has ended.
  void stop(Stop why);

  /// Once no ticket is out: tries what the strategy has kept for last, and holds the final.
  void finish(size_t lane, size_t lanes);

  /// The study's winner by time, or else that from before a change of the source or the toolchain.
  std::optional<db::Standing> former_winner() const;

  Tally tally() const;
  /// How many configs there will have been at the end, if that is known.
  std::optional<size_t> total() const;
  /// About how long `finish` will take.
  Seconds time_to_finish() const;

  const db::Study& study() const { return study_; }
  const Subject& subject() const { return subject_; }
  size_t precedents() const { return precedents_; }

 private:
  std::optional<Stop> reason_to_stop() const;
  std::optional<Point> next_point();
  Ticket issue(Point point);
  void count(Status status, double time_ms);
  Sampling sampling() const;
  Trial attempt(size_t lane, const Config& config);
  void take_in(size_t position, const Trial& trial);
  void profile_winner(size_t lane);
  void watch_for_drift(size_t lane, bool last);

  Subject subject_;
  db::Database& database_;
  TuneOptions options_;
  db::Run run_;
  db::Study study_;
  size_t precedents_ = 0;
  Sentinel sentinel_;

  mutable std::mutex mutex_;
  std::unique_ptr<Strategy> strategy_;
  /// For as long as every trial has failed.
  std::unique_ptr<Strategy> scout_;
  History history_;
  /// After the default: what was cut off, and the leaders from before a change.
  std::vector<Config> first_;
  std::set<std::string> told_;
  /// Stored configs that the space does not have.
  size_t outside_ = 0;
  Tally tally_;
  std::map<std::string, size_t> causes_;
  /// Of the latest variants with several samples, how far the slower ones lie above the median.
  std::vector<double> strays_;
};

}  // namespace warptune::tuner
