#include "tuner/run/sentinel.hpp"

#include <algorithm>
#include <cmath>

namespace warptune::tuner {
namespace {

constexpr double least_drift = 0.03;
constexpr double spreads_per_drift = 2;
constexpr int readings_to_settle = 3;

/// The distance between the quartiles, relative to the median.
double spread_of(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[samples.size() * 3 / 4] - samples[samples.size() / 4]) / median(samples);
}

}  // namespace

void Sentinel::note(size_t lane, const Trial& trial) {
  const std::lock_guard lock(mutex_);
  const auto [entry, added] = cards_.try_emplace(evaluator_.card_of(lane));
  Card& card = entry->second;
  card.recent.push_back(trial.config);
  if (config_ || trial.measurement.samples_ms.size() < 3) return;
  // Other cards take their first reading at once.
  config_ = trial.config;
  card = {.due = Clock::now() + std::chrono::duration_cast<Clock::duration>(period_),
          .usual_ms = trial.time_ms,
          .spread = spread_of(trial.measurement.samples_ms)};
}

std::optional<Sentinel::Finding> Sentinel::look(size_t lane, bool last) {
  std::unique_lock lock(mutex_);
  Card& card = cards_[evaluator_.card_of(lane)];
  if (!config_ || card.busy || card.recent.empty() ||
      (Clock::now() < card.due && !(last && card.readings_off > 0)))
    return std::nullopt;
  card.busy = true;
  const Card before = card;
  lock.unlock();
  Variant variant = evaluator_.verify(lane, *config_);
  const auto is_off = [&] {
    evaluator_.measure(lane, variant, {cache_});
    if (!variant.ok() || before.usual_ms == 0) return false;
    const double spread = std::max(before.spread, spread_of(variant.trial.measurement.samples_ms));
    return std::abs(std::log(variant.trial.time_ms / before.usual_ms)) >
           least_drift + spreads_per_drift * spread;
  };
  // One stray reading is no drift.
  bool off = is_off();
  if (off) off = is_off();
  lock.lock();
  card.busy = false;
  card.due = Clock::now() + std::chrono::duration_cast<Clock::duration>(period_);
  if (!variant.ok()) return std::nullopt;
  Finding finding{variant.trial};
  finding.shifted = off && (++card.readings_off == readings_to_settle || last);
  if (off && !finding.shifted) return finding;
  if (finding.shifted || card.usual_ms == 0) card.usual_ms = variant.trial.time_ms;
  if (std::exchange(card.readings_off, 0) > 0) finding.tainted = before.recent;
  card.recent.erase(card.recent.begin(), card.recent.begin() + std::ssize(before.recent));
  return finding;
}

}  // namespace warptune::tuner
