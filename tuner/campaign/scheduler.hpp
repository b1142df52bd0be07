#pragma once

#include <condition_variable>
#include <deque>

#include "db/campaigns.hpp"
#include "tuner/run/tuning.hpp"

namespace warptune::tuner {

/// A search that is ready for trials, and what it depends on.
struct OpenSearch {
  std::shared_ptr<void> storage;
  std::unique_ptr<Tuning> tuning;
  /// How much of its running time is in the totals.
  double counted_ms = 0;
};

struct JobPlan {
  db::JobRecord record;
  double weight = 1;
  /// It is the first of its workload. All of those are tried before any other job.
  bool pilot = false;
  std::function<OpenSearch()> open;
};

/// The devices of one model, and the jobs that their lanes share.
struct Pool {
  size_t lanes = 1;
  size_t cards = 1;
  /// Making a reference would disturb its times.
  bool cpu = false;
  std::vector<JobPlan> jobs;
};

/// Gives each free lane the trial that is worth the most, and ends each search with its final
/// before the deadline.
class Scheduler {
 public:
  Scheduler(const std::vector<Pool>& pools, std::optional<Seconds> time,
            std::function<void(const db::JobRecord&)> on_change);

  /// Calls `tick` several times a second. Rethrows what ends the whole campaign: bad input in a
  /// pilot, an interrupt, or a fault of the machine.
  void run(const std::function<void()>& tick);

  struct Totals {
    size_t trials = 0;
    size_t failed = 0;
    size_t ended_jobs = 0;
    /// What the devices have spent on checking and timing.
    double running_seconds = 0;
  };
  Totals totals() const;

 private:
  struct Job {
    JobPlan plan;
    size_t pool;
    std::shared_ptr<OpenSearch> search;
    Tuning::Tally tally;
    /// Lanes that are working on it. One that opens or finishes it is `alone`.
    size_t lanes = 0;
    bool alone = false;
    size_t trials = 0;
    double spent_seconds = 0;
    double opening_seconds = 0;
    double finishing_seconds = 0;
    size_t others_at_warm_start = 0;

    bool ended() const { return plan.record.state > db::JobState::searching; }
  };
  using Lock = std::unique_lock<std::mutex>;

  void work(size_t pool, size_t lane);
  double priority(const Job& job, const Job* last) const;
  bool is_finishing(const Job& job) const { return job.tally.stop || closing_[job.pool]; }
  void step(Job& job, size_t lane, Lock& lock);
  void open(Job& job, Lock& lock);
  void recover(Job& job);
  void close_idle_searches();
  void end(Job& job, db::JobState state, std::string note);
  void watch_clock();

  std::vector<Pool> pools_;
  std::optional<Seconds> time_;
  std::function<void(const db::JobRecord&)> on_change_;
  Clock::time_point start_ = Clock::now();

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  Totals totals_;
  size_t pilots_left_ = 0;
  std::exception_ptr failure_;
  /// By pool: only finals are left; a lane waits to have the CPU to itself; trials are cut off.
  std::vector<bool> closing_;
  std::vector<bool> hushed_;
  std::deque<std::atomic<bool>> cut_trials_;
  std::atomic<bool> cut_all_ = false;
};

}  // namespace warptune::tuner
