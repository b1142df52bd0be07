#include "tuner/run/tuning.hpp"

#include <algorithm>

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

}  // namespace

Tuning::Tuning(Subject subject, db::Database& database, TuneOptions options)
    : subject_(std::move(subject)), database_(database), options_(std::move(options)) {
  const Space& space = subject_.space;
  if (options_.fraction) {
    const auto share =
        static_cast<size_t>(std::min(1e18, std::ceil(*options_.fraction * space.count().valid)));
    options_.evaluations = std::min(options_.evaluations.value_or(share), share);
  }
  if (!options_.evaluations && !options_.time && options_.method == Method::random)
    options_.evaluations = usual_evaluations;
  run_ = database_.begin_run(subject_.key, subject_.whole,
                             {subject_.driver, options_.command, name_of(options_.method),
                              static_cast<int64_t>(options_.run.seed)},
                             subject_.metrics, subject_.properties);
  study_ = {run_.study,       subject_.key,       subject_.whole.default_config(), run_.id, true,
            subject_.metrics, subject_.properties};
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
  warm_start();
}

void Tuning::warm_start() {
  const Objective& objective = subject_.objective;
  StrategyOptions options{
      options_.method, options_.run.seed, {}, objective.is_pareto(), objective.is_time()};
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
  if (tally_.stop || (tally_.stop = reason_to_stop())) return std::nullopt;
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

void Tuning::complete(size_t lane, const Ticket& ticket) {
  const Trial trial = subject_.evaluator->evaluate(lane, ticket.config, [&] { return sampling(); });
  database_.add_trial(run_, trial);
  const Measurement& measurement = trial.measurement;
  const std::lock_guard lock(mutex_);
  history_.settle(ticket.position, observe(history_.all()[ticket.position].point,
                                           {0,
                                            trial.config,
                                            trial.status,
                                            trial.time_ms,
                                            {},
                                            "",
                                            measurement.energy_j,
                                            measurement.kernel_ms},
                                           subject_.objective));
  count(trial.status, trial.time_ms);
  ++tally_.new_evaluations;
  --tally_.pending;
  if (!tally_.best_ms) ++causes_[name_of(trial.status) + without_numbers(cause_in(trial.log))];
  if (std::vector<double> samples = measurement.samples_ms; samples.size() >= 3) {
    std::ranges::sort(samples);
    if (strays_.size() == strays_kept) strays_.erase(strays_.begin());
    strays_.push_back(samples[samples.size() * 3 / 4] / trial.time_ms - 1);
  }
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
  hold_final(*subject_.evaluator, {lane, lanes, options_.cache, subject_.objective}, database_,
             run_, study_.default_config);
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
