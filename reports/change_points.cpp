#include "reports/change_points.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "core/trial.hpp"

namespace warptune::reports {
namespace {

constexpr size_t least_values = 4;
constexpr size_t least_level = 2;
constexpr size_t least_drift = 6;
constexpr double least_deviation = 2e-4;
constexpr double outlier_deviations = 4;
constexpr double least_outliers = 3;
constexpr ptrdiff_t least_reach = 2;
constexpr ptrdiff_t most_reach = 25;
/// From the median of the gaps between neighbours to the deviation of one value.
constexpr double gap_to_deviation = 1.048;

/// Least squares over any stretch of a series, in constant time.
class Fits {
 public:
  explicit Fits(const std::vector<double>& values) : sums_(1) {
    for (double x = 0; const double value : values) {
      const double y = value - values[0];
      const Sums last = sums_.back();
      sums_.push_back({last.y + y, last.yy + y * y, last.xy + x++ * y});
    }
  }

  double mean(size_t begin, size_t end) const {
    return (sums_[end].y - sums_[begin].y) / count(begin, end);
  }
  /// The sum of the squares about the mean.
  double level_error(size_t begin, size_t end) const {
    const double level = mean(begin, end);
    return std::max(0.0, sums_[end].yy - sums_[begin].yy - count(begin, end) * level * level);
  }
  double slope(size_t begin, size_t end) const {
    const double middle = static_cast<double>(begin + end - 1) / 2;
    return (sums_[end].xy - sums_[begin].xy - middle * (sums_[end].y - sums_[begin].y)) /
           leverage(begin, end);
  }
  double line_error(size_t begin, size_t end) const {
    return std::max(
        0.0, level_error(begin, end) - std::pow(slope(begin, end), 2) * leverage(begin, end));
  }
  static double count(size_t begin, size_t end) { return static_cast<double>(end - begin); }
  static double leverage(size_t begin, size_t end) {
    return (std::pow(count(begin, end), 3) - count(begin, end)) / 12;
  }

 private:
  struct Sums {
    double y = 0;
    double yy = 0;
    double xy = 0;
  };
  std::vector<Sums> sums_;
};

double deviation_of(const std::vector<double>& values) {
  std::vector<double> gaps;
  for (size_t i = 1; i < values.size(); ++i) gaps.push_back(std::abs(values[i] - values[i - 1]));
  return std::max(least_deviation, gap_to_deviation * median(gaps));
}

/// Hampel's filter: a value far from the median of its neighbourhood becomes that median.
std::vector<double> filtered(const std::vector<double>& values, double far, ptrdiff_t widest) {
  std::vector<double> cleaned = values;
  const ptrdiff_t size = std::ssize(values);
  for (ptrdiff_t i = 0; i < size; ++i) {
    const ptrdiff_t reach = std::clamp<ptrdiff_t>(std::min(i, size - 1 - i), 1, widest);
    const auto middle = values.begin() + std::clamp(i, reach, size - 1 - reach);
    const double usual = median({middle - reach, middle + reach + 1});
    if (std::abs(values[i] - usual) > far) cleaned[i] = usual;
  }
  return cleaned;
}

/// The more outliers there are, the longer a run of them can be by chance.
std::vector<double> without_outliers(const std::vector<double>& values, double far, double risk) {
  const std::vector<double> first = filtered(values, far, least_reach);
  double outliers = 0;
  for (size_t i = 0; i < values.size(); ++i) outliers += first[i] != values[i] ? 1 : 0;
  const auto size = static_cast<double>(values.size());
  const double run =
      outliers < least_outliers ? 0 : std::log(risk / size) / std::log(outliers / size);
  return filtered(
      values, far,
      static_cast<ptrdiff_t>(std::clamp<double>(std::ceil(run), least_reach, most_reach)));
}

/// The bounds, both ends included, that give the least error plus `penalty` for each level.
std::vector<size_t> best_partition(const Fits& fits, size_t size, double penalty) {
  std::vector<std::pair<double, size_t>> best(size + 1, {HUGE_VAL, 0});
  best[0].first = 0;
  for (size_t end = least_level; end <= size; ++end) {
    for (size_t begin = 0; begin + least_level <= end; ++begin)
      best[end] =
          std::min(best[end], {best[begin].first + fits.level_error(begin, end) + penalty, begin});
  }
  std::vector<size_t> bounds = {size};
  while (bounds.back() > 0) bounds.push_back(best[bounds.back()].second);
  std::ranges::reverse(bounds);
  return bounds;
}

class Judge {
 public:
  Judge(const Fits& fits, double least_effect, double tail)
      : fits_(fits), least_(std::log1p(least_effect)), tail_(tail) {}

  /// The difference between the two sides of `at`. Where they drift, it is that of their ends.
  double step(size_t begin, size_t at, size_t end) const {
    return fits_.mean(at, end) - drift(at, end) / 2 - fits_.mean(begin, at) - drift(begin, at) / 2;
  }

  /// Over one if a step at `at` is large enough, beyond chance, and no part of a ramp.
  double strength(size_t begin, size_t at, size_t end) const {
    const double error = fits_.level_error(begin, at) + fits_.level_error(at, end);
    const double freedom = Fits::count(begin, end) - 2;
    const double doubt = std::sqrt(floored(error / freedom) *
                                   (1 / Fits::count(begin, at) + 1 / Fits::count(at, end)));
    const double size = std::abs(step(begin, at, end));
    return std::min({size / least_, size / doubt / t_beyond(freedom, tail_),
                     floored(fits_.line_error(begin, end)) / floored(error)});
  }

  /// From the first value to the last; zero unless it is large enough and beyond chance.
  double drift(size_t begin, size_t end) const {
    if (end - begin < least_drift) return 0;
    const double slope = fits_.slope(begin, end);
    const double freedom = Fits::count(begin, end) - 2;
    const double doubt =
        std::sqrt(floored(fits_.line_error(begin, end) / freedom) / Fits::leverage(begin, end));
    const double total = slope * (Fits::count(begin, end) - 1);
    return std::abs(total) >= least_ && std::abs(slope) > doubt * t_beyond(freedom, tail_) ? total
                                                                                           : 0;
  }

 private:
  static double floored(double variance) {
    return std::max(variance, least_deviation * least_deviation);
  }

  const Fits& fits_;
  double least_;
  double tail_;
};

void drop_weak_bounds(const Judge& judge, std::vector<size_t>& bounds) {
  while (bounds.size() > 2) {
    std::pair<double, ptrdiff_t> weakest = {HUGE_VAL, 0};
    for (ptrdiff_t i = 1; i + 1 < std::ssize(bounds); ++i)
      weakest = std::min(weakest, {judge.strength(bounds[i - 1], bounds[i], bounds[i + 1]), i});
    if (weakest.first > 1) return;
    bounds.erase(bounds.begin() + weakest.second);
  }
}

}  // namespace

Trend find_trend(const std::vector<double>& values, double least_effect, double risk) {
  const std::vector<double> logs =
      map_to_vector(values, [](double value) { return std::log(value); });
  if (logs.size() < least_values) return {{}, variance_of(logs)};
  const auto size = static_cast<double>(logs.size());
  const double deviation = deviation_of(logs);
  const Fits fits(
      without_outliers(logs, std::max(outlier_deviations * deviation, least_effect / 2), risk));
  const Judge judge(fits, least_effect, risk / size / 2);
  std::vector<size_t> bounds =
      best_partition(fits, logs.size(), 4 * deviation * deviation * std::log(size));
  drop_weak_bounds(judge, bounds);
  const Fits raw(logs);
  Trend trend;
  for (size_t i = 0; i + 1 < bounds.size(); ++i) {
    const auto [begin, end] = std::pair(bounds[i], bounds[i + 1]);
    if (i > 0)
      trend.shifts.push_back({begin, begin, std::expm1(judge.step(bounds[i - 1], begin, end))});
    const double drift = judge.drift(begin, end);
    if (drift != 0) trend.shifts.push_back({begin, end - 1, std::expm1(drift)});
    const double freedom = Fits::count(begin, end) - (drift != 0 ? 2 : 1);
    const double error = drift != 0 ? raw.line_error(begin, end) : raw.level_error(begin, end);
    trend.noise = trend.noise + Variance{error / freedom, freedom};
  }
  return trend;
}

}  // namespace warptune::reports
