#include "tuner/campaign/scheduler.hpp"

#include <algorithm>
#include <thread>

namespace warptune::tuner {
namespace {

using db::JobState;

constexpr Seconds tick_period{0.02};
constexpr size_t most_open = 32;
constexpr double most_open_share_of_memory = 0.25;
/// After so many trials without a gain, a search is worth half as much time.
constexpr double patience = 25;
/// Staying with a job keeps its buffers on the device; opening one costs its reference.
constexpr double bonus_for_staying = 1.3;
constexpr double bonus_for_open = 2;
constexpr double finals_margin = 1.5;
constexpr double least_kept_share = 0.03;

constexpr double pilot_priority = 4e100;
constexpr double first_result_priority = 1e100;
constexpr double final_priority = 1e90;

}  // namespace

Scheduler::Scheduler(const std::vector<Pool>& pools, std::optional<Seconds> time,
                     std::function<void(const db::JobRecord&)> on_change)
    : pools_(pools),
      time_(time),
      on_change_(std::move(on_change)),
      closing_(pools.size()),
      hushed_(pools.size()),
      cut_trials_(pools.size()) {
  for (size_t pool = 0; pool < pools_.size(); ++pool) {
    for (JobPlan& plan : std::exchange(pools_[pool].jobs, {})) {
      const Job& job = jobs_.emplace_back(Job{std::move(plan), pool});
      pilots_left_ += job.plan.pilot && !job.ended() ? 1 : 0;
      totals_.ended_jobs += job.ended() ? 1 : 0;
    }
  }
}

Scheduler::Totals Scheduler::totals() const {
  const Lock lock(mutex_);
  return totals_;
}

/// Zero for a job that no further lane can work on now.
double Scheduler::priority(const Job& job, const Job* last) const {
  if (job.ended() || job.alone || hushed_[job.pool]) return 0;
  const double bonus = (job.search ? bonus_for_open : 1) * (&job == last ? bonus_for_staying : 1);
  if (is_finishing(job)) return job.lanes > 0 ? 0 : final_priority * job.plan.weight * bonus;
  if (job.plan.pilot) return job.lanes > 0 ? 0 : pilot_priority * bonus;
  if (pilots_left_ > 0) return 0;
  // The first trial goes alone, since it sets the deadlines of the others.
  if (job.lanes > 0 && job.tally.new_evaluations == 0) return 0;
  if (job.tally.evaluations == 0) return first_result_priority * job.plan.weight * bonus * bonus;
  const double promise = 1 / (1 + static_cast<double>(job.tally.since_gain) / patience);
  const double each =
      (job.spent_seconds + 1e-6) / static_cast<double>(std::max<size_t>(1, job.trials));
  return job.plan.weight * promise * bonus /
         (job.spent_seconds + each * static_cast<double>(job.lanes + 1));
}

void Scheduler::end(Job& job, JobState state, std::string note) {
  if (job.ended()) return;
  if (std::exchange(job.plan.pilot, false)) --pilots_left_;
  job.plan.record.state = state;
  job.plan.record.note = std::move(note);
  job.search.reset();
  ++totals_.ended_jobs;
  on_change_(job.plan.record);
}

void Scheduler::close_idle_searches() {
  std::vector<Job*> open;
  double bytes = 0;
  for (Job& job : jobs_) {
    if (job.search) bytes += open.emplace_back(&job)->search->tuning->subject().bytes;
  }
  std::ranges::sort(open, {}, [&](const Job* job) { return priority(*job, nullptr); });
  size_t count = open.size();
  for (Job* job : open) {
    if (job->lanes > 0 ||
        (count < most_open && bytes < most_open_share_of_memory * host_memory_bytes()))
      continue;
    bytes -= std::exchange(job->search, nullptr)->tuning->subject().bytes;
    --count;
  }
}

void Scheduler::open(Job& job, Lock& lock) {
  close_idle_searches();
  const bool hush = pools_[job.pool].cpu;
  if (hush) {
    hushed_[job.pool] = true;
    changed_.wait(lock, [&] {
      return std::ranges::none_of(jobs_, [&](const Job& other) {
        return &other != &job && other.pool == job.pool && other.lanes > 0;
      });
    });
  }
  const std::shared_ptr<void> unhush(nullptr, [&](void*) {
    if (!lock.owns_lock()) lock.lock();
    if (hush) hushed_[job.pool] = false;
  });
  lock.unlock();
  const auto start = Clock::now();
  auto search = std::make_shared<OpenSearch>(job.plan.open());
  const Tuning& tuning = *search->tuning;
  db::JobRecord record = job.plan.record;
  if (const std::optional<db::Standing> before =
          record.study == 0 ? tuning.former_winner() : std::nullopt) {
    record.before = before->trial.config;
    record.before_ms = before->time_ms;
  }
  record.study = tuning.study().id;
  record.state = JobState::searching;
  on_change_(record);
  lock.lock();
  job.plan.record = record;
  job.opening_seconds = Seconds(Clock::now() - start).count();
  job.search = std::move(search);
  job.others_at_warm_start = totals_.trials - job.trials;
}

/// Opens the job, holds its final, or makes one trial.
void Scheduler::step(Job& job, size_t lane, Lock& lock) {
  const bool finishing = is_finishing(job);
  if (finishing && job.plan.record.study == 0)
    return end(job, JobState::skipped, "there was no time for it");
  job.alone = finishing || !job.search;
  interrupt_thread_on(job.alone ? &cut_all_ : &cut_trials_[job.pool]);
  const bool opening = !job.search;
  if (opening) open(job, lock);
  const std::shared_ptr<OpenSearch> search = job.search;
  Tuning& tuning = *search->tuning;
  // What the other searches have found is taken up each time that it has doubled.
  const size_t others = totals_.trials - job.trials;
  const bool refresh = !opening && !finishing &&
                       others > 2 * job.others_at_warm_start + static_cast<size_t>(patience);
  if (refresh) job.others_at_warm_start = others;
  lock.unlock();
  const auto start = Clock::now();
  if (refresh) tuning.warm_start();
  const std::optional<Tuning::Ticket> ticket = opening || finishing ? std::nullopt : tuning.begin();
  if (ticket) tuning.complete(lane, *ticket);
  if (finishing) {
    tuning.stop(Stop::time);
    tuning.finish(lane, 1);
  }
  lock.lock();
  const Tuning::Tally before = std::exchange(job.tally, tuning.tally());
  const double running_ms = tuning.subject().evaluator->work().running_ms;
  totals_.running_seconds += (running_ms - std::exchange(search->counted_ms, running_ms)) / 1000;
  job.finishing_seconds = tuning.time_to_finish().count();
  if (ticket) {
    ++job.trials;
    ++totals_.trials;
    totals_.failed += job.tally.failed - std::min(job.tally.failed, before.failed);
    job.spent_seconds += Seconds(Clock::now() - start).count();
  }
  if (!opening && std::exchange(job.plan.pilot, false)) --pilots_left_;
  if (finishing)
    end(job, job.tally.best_ms ? JobState::finished : JobState::failed,
        job.tally.best_ms ? "" : "no variant has passed");
}

void Scheduler::work(size_t pool, size_t lane) {
  Lock lock(mutex_);
  const Job* last = nullptr;
  while (!cut_all_ && std::ranges::any_of(jobs_, [&](const Job& job) {
    return job.pool == pool && !job.ended();
  })) {
    const auto worth = [&](const Job& job) { return job.pool == pool ? priority(job, last) : 0; };
    Job& job = *std::ranges::max_element(jobs_, {}, worth);
    if (worth(job) == 0) {
      changed_.wait(lock);
      continue;
    }
    last = &job;
    ++job.lanes;
    try {
      try {
        step(job, lane, lock);
      } catch (...) {
        if (!lock.owns_lock()) lock.lock();
        recover(job);
      }
    } catch (...) {
      if (!failure_) failure_ = std::current_exception();
      cut_all_ = true;
    }
    --job.lanes;
    job.alone = false;
    changed_.notify_all();
  }
}

/// Deals with the present exception if it need not end the campaign, and else rethrows it.
void Scheduler::recover(Job& job) {
  try {
    throw;
  } catch (const Interrupted&) {
    if (!cut_all_ && !cut_trials_[job.pool]) throw;
  } catch (const TooLarge& error) {
    end(job, JobState::skipped, error.what());
  } catch (const DeviceLost& error) {
    for (Job& other : jobs_) {
      if (other.pool == job.pool) end(other, JobState::failed, error.what());
    }
  } catch (const InputError& error) {
    const bool pilot = job.plan.pilot;
    end(job, JobState::failed, error.what());
    if (pilot) throw InputError("{}: {}", job.plan.record.title, error.what());
  } catch (const WorkerFault& error) {
    const bool pilot = job.plan.pilot;
    end(job, JobState::failed, error.what());
    if (pilot) throw;
  }
}

/// Keeps back time for the finals, but never more than half of all.
void Scheduler::watch_clock() {
  const Seconds left = time_.value_or(Seconds(HUGE_VAL)) - (Clock::now() - start_);
  if (left <= Seconds(0)) cut_all_ = true;
  for (size_t pool = 0; time_ && pool < pools_.size(); ++pool) {
    double finals = 0;
    double trial = 0;
    for (const Job& job : jobs_) {
      if (job.pool != pool || job.ended()) continue;
      finals += job.finishing_seconds + (job.search ? 0 : job.opening_seconds);
      trial =
          std::max(trial, job.spent_seconds / static_cast<double>(std::max<size_t>(1, job.trials)));
    }
    const double kept = std::clamp(finals_margin * finals / static_cast<double>(pools_[pool].cards),
                                   least_kept_share * time_->count(), time_->count() / 2);
    if (left.count() <= kept + std::min(trial, kept / 2)) closing_[pool] = true;
    if (closing_[pool] && left.count() <= kept) cut_trials_[pool] = true;
  }
}

void Scheduler::run(const std::function<void()>& tick) {
  std::atomic<size_t> working = 0;
  std::vector<std::jthread> threads;
  for (size_t pool = 0; pool < pools_.size(); ++pool) {
    for (size_t lane = 0; lane < pools_[pool].lanes; ++lane) {
      ++working;
      threads.emplace_back([&, pool, lane] {
        work(pool, lane);
        --working;
      });
    }
  }
  while (working > 0) {
    std::this_thread::sleep_for(tick_period);
    std::exception_ptr failure;
    try {
      throw_if_interrupted();
      if (!cut_all_) tick();
    } catch (...) {
      failure = std::current_exception();
    }
    const Lock lock(mutex_);
    if (!failure_) failure_ = failure;
    watch_clock();
    if (failure_) cut_all_ = true;
    if (cut_all_) std::ranges::fill(cut_trials_, true);
    changed_.notify_all();
  }
  threads.clear();
  if (failure_) std::rethrow_exception(failure_);
  for (Job& job : jobs_) {
    const bool tried = job.tally.best_ms.has_value();
    end(job, tried ? JobState::finished : JobState::skipped,
        tried ? "there was no time for its final" : "there was no time for it");
  }
}

}  // namespace warptune::tuner
