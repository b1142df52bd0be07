#include "tuner/run/tuning.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "db/profiles.hpp"
#include "tuner/run/final.hpp"
#include "tuner/run/precedents.hpp"

namespace warptune::tuner {
namespace {

/// What a random search tries if it is given no budget.
constexpr size_t usual_evaluations = 100;
/// With no success yet, so many failures of one cause, or of any, end the search.
constexpr size_t most_alike_failures = 12;
constexpr size_t most_failures = 50;
constexpr size_t strays_kept = 15;
constexpr size_t old_leaders = 4;
constexpr size_t leaders_to_repeat = 8;
/// The first time may have been a power cut.
constexpr int64_t most_reboots = 2;

}  // namespace

Tuning::Tuning(Subject subject, db::Database& database, TuneOptions options)
    : subject_(std::move(subject)),
      database_(database),
      options_(std::move(options)),
      sentinel_(*subject_.evaluator, options_.sentinel_period, options_.cache) {
  const Space& space = subject_.space;
  if (options_.fraction) {
    const auto share =
        static_cast<size_t>(std::min(1e18, std::ceil(*options_.fraction * space.count().valid)));
    options_.evaluations = std::min(options_.evaluations.value_or(share), share);
  }
  if (!options_.evaluations && !options_.time && options_.method == Method::random)
    options_.evaluations = usual_evaluations;
  study_ = {0,
            subject_.key,
            subject_.whole.default_config(),
            0,
            true,
            subject_.metrics,
            subject_.properties};
  run_ = database_.begin_run(study_, subject_.whole.definition(), subject_.recipe,
                             {subject_.driver, options_.command, name_of(options_.method),
                              static_cast<int64_t>(options_.run.seed)});
  study_.id = run_.study;
  database_.for_each_trial(run_.study, [&](const db::StoredTrial& trial) {
    const std::optional<Point> point = space.point_of(trial.config);
    if (point && space.valid(*point)) {
      history_.add(observe(*point, trial, subject_.objective));
    } else {
      ++outside_;
    }
    count(trial.status, trial.time_ms);
  });
  scout_ = make_strategy(space, {Method::random, options_.run.seed});
  first_ = database_.attempts(run_.study);
  if (const auto before = options_.cold || options_.method >= Method::random
                              ? std::nullopt
                              : predecessor_of(database_, study_)) {
    append(first_, map_to_vector(database_.leaders(before->id, old_leaders, Objective()),
                                 std::mem_fn(&db::StoredTrial::config)));
  }
  warm_start();
}

void Tuning::warm_start() {
  const Objective& objective = subject_.objective;
  StrategyOptions options{
      options_.method, options_.run.seed, {}, objective.is_pareto(), objective.is_time()};
  options.code_of = [this](const Point& point) {
    return subject_.evaluator->code_of(subject_.space.config_at(point));
  };
  if (!options_.cold && options_.method < Method::random)
    options.precedents = find_precedents(database_, study_, subject_.space, objective);
  const std::lock_guard lock(mutex_);
  precedents_ = options.precedents.size();
  strategy_ = make_strategy(subject_.space, std::move(options));
}

void Tuning::count(Status status, double time_ms) {
  ++tally_.evaluations;
  if (status == Status::ok) {
    tally_.best_ms = std::min(tally_.best_ms.value_or(time_ms), time_ms);
  } else {
    ++tally_.failed;
  }
}

std::optional<Stop> Tuning::reason_to_stop() const {
  const size_t kept = strategy_->concludes() && history_.size() > 0 ? 1 : 0;
  if (options_.evaluations && history_.size() + outside_ + kept >= *options_.evaluations)
    return Stop::evaluations;
  if (!tally_.best_ms && !subject_.replayed) {
    const bool alike = std::ranges::any_of(
        causes_, [](const auto& cause) { return cause.second >= most_alike_failures; });
    if (alike || tally_.new_evaluations >= most_failures) return Stop::failures;
  }
  const bool open_ended =
      !options_.evaluations && !options_.time && options_.method != Method::exhaustive;
  return open_ended && tally_.best_ms && has_converged(history_) ? std::optional(Stop::converged)
                                                                 : std::nullopt;
}

std::optional<Point> Tuning::next_point() {
  const Space& space = subject_.space;
  if (Point usual = space.point_of(space.default_config()).value(); !history_.contains(usual))
    return usual;
  for (const Config& config : first_) {
    if (std::optional<Point> point = space.point_of(config);
        point && !history_.contains(*point) && space.valid(*point))
      return point;
  }
  // Neighbours tend to fail alike, and would pass for a fault of the whole set-up.
  const bool lost = options_.method == Method::exhaustive && !tally_.best_ms &&
                    tally_.failed >= most_alike_failures / 2;
  return (lost ? scout_ : strategy_)->propose(history_);
}

Tuning::Ticket Tuning::issue(Point point) {
  ++tally_.pending;
  Config config = subject_.space.config_at(point);
  return {history_.add({std::move(point), true}), std::move(config)};
}

std::optional<Tuning::Ticket> Tuning::begin() {
  const std::lock_guard lock(mutex_);
  if (!tally_.stop) tally_.stop = reason_to_stop();
  if (tally_.stop) return std::nullopt;
  if (std::optional<Point> point = next_point()) return issue(std::move(*point));
  tally_.stop = Stop::space;
  return std::nullopt;
}

void Tuning::stop(Stop why) {
  const std::lock_guard lock(mutex_);
  tally_.stop = tally_.stop.value_or(why);
}

Sampling Tuning::sampling() const {
  const std::lock_guard lock(mutex_);
  const Objective& objective = subject_.objective;
  const bool by_time = objective.key() == Objective::time_name && !objective.is_pareto();
  return {.cache = options_.cache,
          .best_ms = by_time ? tally_.best_ms.value_or(0) : 0,
          .noise = strays_.empty() ? 0 : median(strays_),
          .energy = objective.needs_energy()};
}

Trial Tuning::attempt(size_t lane, const Config& config) {
  if (subject_.risky && database_.add_attempt(run_, config) >= most_reboots)
    return {config, Status::crashed, "the host went down twice while this config was being tried"};
  try {
    return subject_.evaluator->evaluate(lane, config, [&] { return sampling(); });
  } catch (const Interrupted&) {
    if (subject_.risky) database_.drop_attempt(run_, config);
    throw;
  }
}

void Tuning::take_in(size_t position, const Trial& trial) {
  const Measurement& measurement = trial.measurement;
  history_.settle(position, observe(history_.all()[position].point,
                                    {0,
                                     trial.config,
                                     trial.status,
                                     trial.time_ms,
                                     {},
                                     "",
                                     measurement.energy_j,
                                     measurement.kernel_ms},
                                    subject_.objective));
  const std::string disturbance =
      measurement.conditions ? measurement.conditions->disturbance() : "";
  if (!disturbance.empty() && told_.insert(disturbance).second)
    options_.run.notify(disturbance + "; the times that it touches are stored with that condition");
}

void Tuning::watch_for_drift(size_t lane, bool last) {
  std::optional<Sentinel::Finding> finding = sentinel_.look(lane, last);
  if (!finding) return;
  database_.add_reading(run_, finding->reading, Purpose::sentinel);
  std::set<Config> again(finding->tainted.begin(), finding->tainted.end());
  for (const db::StoredTrial& leader :
       database_.leaders(run_.study, finding->shifted ? leaders_to_repeat : 0, subject_.objective))
    again.insert(leader.config);
  if (again.empty()) return;
  options_.run.notify(
      fmt::format("{}: the device's speed has drifted, so {} trials are measured again",
                  study_.key.workload.name, again.size()));
  for (const Config& config : again) {
    const std::optional<Point> point = subject_.space.point_of(config);
    if (!point) continue;
    Variant variant = subject_.evaluator->verify(lane, config);
    subject_.evaluator->measure(
        lane, variant, {.cache = options_.cache, .energy = subject_.objective.needs_energy()});
    database_.add_reading(run_, variant.trial, Purpose::repeat);
    const std::lock_guard lock(mutex_);
    take_in(std::ranges::find(history_.all(), *point, &Observation::point) - history_.all().begin(),
            variant.trial);
    ++tally_.repeated;
  }
  const auto best = database_.leaders(run_.study, 1, Objective());
  const std::lock_guard lock(mutex_);
  tally_.best_ms = best.empty() ? std::nullopt : std::optional(best[0].time_ms);
}

void Tuning::complete(size_t lane, const Ticket& ticket) {
  Trial trial;
  try {
    trial = attempt(lane, ticket.config);
    database_.add_trial(run_, trial);
  } catch (const std::exception&) {
    const std::lock_guard lock(mutex_);
    --tally_.pending;
    throw;
  }
  std::unique_lock lock(mutex_);
  take_in(ticket.position, trial);
  count(trial.status, trial.time_ms);
  ++tally_.new_evaluations;
  --tally_.pending;
  if (!tally_.best_ms) ++causes_[name_of(trial.status) + without_numbers(cause_in(trial.log))];
  if (std::vector<double> samples = trial.measurement.samples_ms; samples.size() >= 3) {
    std::ranges::sort(samples);
    if (strays_.size() == strays_kept) strays_.erase(strays_.begin());
    strays_.push_back(samples[samples.size() * 3 / 4] / trial.time_ms - 1);
  }
  lock.unlock();
  if (subject_.replayed || trial.status != Status::ok) return;
  sentinel_.note(lane, trial);
  watch_for_drift(lane, false);
}

void Tuning::finish(size_t lane, size_t lanes) {
  std::unique_lock lock(mutex_);
  const bool room = history_.size() + outside_ < options_.evaluations.value_or(SIZE_MAX) &&
                    tally_.stop != Stop::failures;
  std::optional<Point> last = room && tally_.best_ms ? strategy_->conclude(history_) : std::nullopt;
  if (room && !last && tally_.stop == Stop::evaluations) last = next_point();
  const std::optional<Ticket> ticket = last ? std::optional(issue(*last)) : std::nullopt;
  lock.unlock();
  if (ticket) complete(lane, *ticket);
  if (!subject_.replayed) watch_for_drift(lane, true);
  hold_final(*subject_.evaluator, {lane, lanes, options_.cache, subject_.objective}, database_,
             run_, study_.default_config);
  if (subject_.key.platform.backend == "cuda" && !subject_.replayed) profile_winner(lane);
}

void Tuning::profile_winner(size_t lane) {
  const std::vector<db::Standing> standings = database_.standings(study_.id, subject_.objective);
  if (standings.empty()) return;
  const Config& config = standings[0].trial.config;
  if (db::find_profile(database_, study_.id, config)) return;
  const Variant variant = subject_.evaluator->verify(lane, config);
  if (!variant.ok()) return;
  const Counted counted = subject_.evaluator->profile(lane, variant, options_.cache, {});
  if (counted.problem.empty())
    return db::add_profile(database_, study_.id, config, {standings[0].time_ms, counted.counters});
  options_.run.notify("the winner is stored without counters: " + counted.problem);
}

std::optional<db::Standing> Tuning::former_winner() const {
  std::vector<db::Standing> standings = database_.standings(study_.id, Objective());
  if (const auto before = standings.empty() ? predecessor_of(database_, study_) : std::nullopt)
    standings = database_.standings(before->id, Objective());
  return standings.empty() ? std::nullopt : std::optional(standings[0]);
}

Tuning::Tally Tuning::tally() const {
  const std::lock_guard lock(mutex_);
  Tally tally = tally_;
  tally.since_gain = history_.size() - history_.last_gain();
  return tally;
}

std::optional<size_t> Tuning::total() const {
  constexpr double countless = 1e6;
  const std::optional<size_t> limit = options_.evaluations;
  if (!limit && options_.method != Method::exhaustive) return std::nullopt;
  const Space::Count count = subject_.space.count(limit ? static_cast<double>(*limit) : countless);
  if (!count.exact || count.valid >= countless) return limit;
  return std::min(limit.value_or(SIZE_MAX), static_cast<size_t>(count.valid) + outside_);
}

Seconds Tuning::time_to_finish() const {
  const std::lock_guard lock(mutex_);
  if (subject_.replayed) return Seconds(0);
  const Work& work = subject_.evaluator->work();
  const auto trials = static_cast<double>(std::max<size_t>(1, tally_.new_evaluations));
  // A program of its own takes a whole run for each round, and an energy a whole window.
  const bool slow_rounds =
      subject_.key.workload.check == Check::exit_status || subject_.objective.needs_energy();
  return final_duration(slow_rounds ? work.running_ms / trials / 2 : tally_.best_ms.value_or(0),
                        work.compiling_ms / trials);
}

}  // namespace warptune::tuner
