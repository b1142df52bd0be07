#include "reports/distributions.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <map>
#include <numeric>

namespace warptune::reports {
namespace {

/// Benchmarks of one process share much of their noise, so a suite is worth at most this many times
/// a benchmark's own evidence, and only from so many benchmarks for each time.
constexpr double most_borrowed = 2;
constexpr double estimates_per_borrowing = 20;
constexpr double freedom_step = 0.25;

/// By how much the logarithm of an estimate falls short, on average.
double log_bias(double freedom) {
  return std::log(freedom / 2) - boost::math::digamma(freedom / 2);
}

}  // namespace

Variance Variance::operator+(const Variance& other) const {
  const double both = freedom + other.freedom;
  return {both > 0 ? (value * freedom + other.value * other.freedom) / both : 0, both};
}

double mean_of(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

Variance variance_of(const std::vector<double>& values) {
  if (values.size() < 2) return {};
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const auto freedom = static_cast<double>(values.size() - 1);
  return {squares / freedom, freedom};
}

double t_beyond(double freedom, double tail) {
  thread_local std::map<std::pair<double, double>, double> known;
  freedom = std::clamp(std::floor(freedom), 1.0, 1000.0);
  const auto [entry, added] = known.try_emplace({freedom, tail});
  if (added) entry->second = quantile(complement(boost::math::students_t(freedom), tail));
  return entry->second;
}

Variance typical_variance(const std::vector<Variance>& estimates) {
  std::vector<double> logs;
  double chance_spread = 0;
  double freedom = 0;
  for (const Variance& estimate : estimates) {
    if (estimate.freedom < 1 || estimate.value <= 0) continue;
    logs.push_back(std::log(estimate.value) + log_bias(estimate.freedom));
    chance_spread += boost::math::trigamma(estimate.freedom / 2);
    freedom += estimate.freedom;
  }
  if (logs.size() < 2) return {};
  const auto count = static_cast<double>(logs.size());
  const double true_spread = variance_of(logs).value - chance_spread / count;
  double shared = freedom / count * std::min(most_borrowed, count / estimates_per_borrowing);
  while (shared > freedom_step && boost::math::trigamma(shared / 2) < true_spread)
    shared -= freedom_step;
  return {std::exp(mean_of(logs) - log_bias(shared)), shared};
}

}  // namespace warptune::reports
