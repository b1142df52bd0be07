#include "reports/comparison.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "reports/history.hpp"

namespace warptune::reports {
namespace {

using Results = std::vector<const BenchmarkResult*>;

/// The chance of any false `slower` in a report. It leaves room for `bench --against`, which looks
/// several times.
constexpr double risk = 0.003;
constexpr double interval_tail = 0.025;
constexpr double least_variance = 1e-8;
/// Less of a history says too little of its noise.
constexpr double least_history_freedom = 4;
constexpr double least_counter_change = 0.05;
/// From the median absolute deviation of samples to the deviation of their median, times root n.
constexpr double mad_to_error = 1.858;

struct Pair {
  std::array<Results, 2> sides;
  /// The logarithm of each process's median.
  std::array<std::vector<double>, 2> logs;
  /// The sides took turns, so the machine's slow changes have hit both alike.
  bool interleaved = false;
  /// Between processes, from the two sides alone.
  Variance own;

  bool timed() const { return !logs[0].empty() && !logs[1].empty(); }
  double shift() const { return mean_of(logs[1]) - mean_of(logs[0]); }
  double weight() const {
    return 1 / static_cast<double>(logs[0].size()) + 1 / static_cast<double>(logs[1].size());
  }
  bool same_code() const {
    return !sides[0].back()->code().empty() && sides[0].back()->code() == sides[1].back()->code();
  }
};

std::string setup_of(const BenchmarkKey& key) {
  std::vector<std::string> parts = {key.device, key.timer, key.cache};
  std::erase(parts, "");
  return parts.empty() ? "an unnamed device" : join(parts);
}

std::map<BenchmarkKey, Pair> pair_up(const std::vector<BenchmarkResult>& base,
                                     const std::vector<BenchmarkResult>& next, bool across) {
  std::map<BenchmarkKey, Pair> pairs;
  for (size_t side = 0; const auto* results : {&base, &next}) {
    if (results->empty())
      throw InputError("the {} side has no benchmarks", side == 0 ? "base" : "new");
    for (const BenchmarkResult& result : *results)
      (across ? pairs[{result.key.name}] : pairs[result.key]).sides.at(side).push_back(&result);
    ++side;
  }
  std::array<const BenchmarkKey*, 2> alone = {};
  bool common = false;
  for (const auto& [key, pair] : pairs) {
    const bool both = !pair.sides[0].empty() && !pair.sides[1].empty();
    common = common || both;
    if (!both) alone.at(pair.sides[0].empty() ? 1 : 0) = &key;
    if (alone[0] != nullptr && alone[1] != nullptr && alone[0]->name == alone[1]->name)
      throw InputError(
          "{} was measured on {} in the base, and on {} in the new; --across compares them anyway",
          key.name, setup_of(*alone[0]), setup_of(*alone[1]));
  }
  if (!common)
    throw InputError("the sides have no benchmark in common: the base has '{}', and the new '{}'",
                     base[0].key.name, next[0].key.name);
  return pairs;
}

/// Of a process's median, as far as its own samples tell.
double sampling_variance(const BenchmarkResult& result, double middle) {
  if (result.times_ms.size() < 3) return 0;
  const double spread =
      median(map_to_vector(result.times_ms, [&](double ms) { return std::abs(ms / middle - 1); }));
  return std::pow(mad_to_error * spread, 2) / static_cast<double>(result.times_ms.size());
}

void summarise(Pair& pair) {
  std::string shared;
  for (const BenchmarkResult* result : pair.sides[1]) {
    if (!result->session.empty() &&
        std::ranges::count(pair.sides[0], result->session, &BenchmarkResult::session) > 0)
      shared = result->session;
  }
  pair.interleaved = !shared.empty();
  std::vector<double> sampling;
  for (size_t side = 0; side < 2; ++side) {
    if (pair.interleaved)
      std::erase_if(pair.sides.at(side),
                    [&](const auto* result) { return result->session != shared; });
    for (const BenchmarkResult* result : pair.sides.at(side)) {
      if (!result->error.empty() || result->times_ms.empty()) continue;
      const double middle = median(result->times_ms);
      pair.logs.at(side).push_back(std::log(middle));
      sampling.push_back(sampling_variance(*result, middle));
    }
  }
  if (!pair.timed()) return;
  // Pooled, unless the side with fewer processes is the noisier.
  double apart = 0;
  for (const std::vector<double>& logs : pair.logs) {
    pair.own = pair.own + variance_of(logs);
    apart += variance_of(logs).value / static_cast<double>(logs.size());
  }
  pair.own.value =
      std::max({pair.own.value, apart / pair.weight(), median(sampling) / 2, least_variance});
}

/// The noise that a benchmark has shown under earlier labels.
struct Past {
  Variance processes;
  Variance labels;
};

std::map<BenchmarkKey, Past> past_noise(const CompareOptions& options) {
  std::map<BenchmarkKey, Past> all;
  for (const History& history : analyse_histories(options.history, options.least_effect)) {
    Past& past = all[history.series.key];
    for (const db::Revision& revision : history.series.revisions)
      past.processes =
          past.processes +
          variance_of(map_to_vector(revision.times_ms, [](double ms) { return std::log(ms); }));
    if (past.processes.freedom < least_history_freedom) past.processes = {};
    if (history.trend.noise.freedom >= least_history_freedom) past.labels = history.trend.noise;
  }
  return all;
}

/// What all benchmarks of a report share.
struct Suite {
  Variance typical;
  /// The mean square of the shifts of the benchmarks whose code has not changed.
  double unchanged = 0;
  /// Nine in ten benchmarks have moved less, so the noise is less too.
  double calm = HUGE_VAL;
  double tail = 0;
  double least = 0;
};

Suite suite_of(const std::map<BenchmarkKey, Pair>& pairs, const CompareOptions& options) {
  std::vector<Variance> estimates;
  std::vector<double> controls;
  std::vector<double> moves;
  for (const auto& [key, pair] : pairs) {
    if (!pair.timed()) continue;
    estimates.push_back(pair.own);
    moves.push_back(std::abs(pair.shift()));
    if (pair.same_code() && !pair.interleaved) controls.push_back(std::pow(pair.shift(), 2));
  }
  std::ranges::sort(moves);
  return {typical_variance(estimates), controls.empty() ? 0 : mean_of(controls),
          moves.size() < 10 ? HUGE_VAL : moves[moves.size() * 9 / 10 - 1],
          risk / static_cast<double>(std::max({estimates.size(), options.suite_size, size_t{1}})),
          std::log1p(options.least_effect)};
}

void judge(const Pair& pair, const Past& past, const Suite& suite, Comparison& result) {
  Variance noise = pair.own + suite.typical;
  if (std::min(result.base.processes, result.next.processes) == 1) {
    // A lone process may be the odd one out, however well the other side agrees.
    const Variance learnt = past.processes.freedom > 0 ? past.processes : past.labels;
    if (learnt.freedom == 0 && std::abs(pair.shift()) + 2 * suite.calm < suite.least) {
      result.verdict = Outcome::same;
    } else if (learnt.freedom == 0) {
      result.reason = "one process shows no noise; give 5 on each side, or store 5 earlier labels";
    }
    if (learnt.freedom == 0) return;
    noise = pair.own + learnt;
  }
  Variance error{std::max(noise.value, least_variance) * pair.weight(), noise.freedom};
  const double by_processes = error.value;
  if (!pair.interleaved && 2 * past.labels.value > error.value)
    error = {2 * past.labels.value, past.labels.freedom};
  if (!pair.interleaved) error.value = std::max(error.value, suite.unchanged);
  const double shift = pair.shift();
  const double reach = t_beyond(error.freedom, interval_tail) * std::sqrt(error.value);
  result.interval = {std::expm1(shift - reach), std::expm1(shift + reach)};
  const double needed = t_beyond(error.freedom, suite.tail) * std::sqrt(error.value);
  if (std::abs(shift) + reach < suite.least) {
    result.verdict = Outcome::same;
  } else if (pair.same_code()) {
    result.reason = "the very same code ran on both sides, so any change is the machine's";
  } else if (std::abs(shift) >= std::max(suite.least, needed)) {
    result.verdict = shift > 0 ? Outcome::slower : Outcome::faster;
  } else if (error.value > 2 * by_processes) {
    result.reason =
        "the machine varies from run to run; `bench --against` measures both sides in turn";
  } else {
    constexpr double ample_freedom = 30;
    const double ratio =
        std::abs(shift) >= suite.least
            ? t_beyond(ample_freedom, suite.tail) / std::abs(shift)
            : t_beyond(ample_freedom, interval_tail) / (suite.least - std::abs(shift));
    const double count = std::max({2 * noise.value * ratio * ratio, 4 / pair.weight(), 5.0});
    result.reason =
        count > 1000
            ? "it is too near the least effect for this noise; use a quieter machine, or another "
              "--least-effect"
            : fmt::format("about {:.0f} processes on each side would settle it", std::ceil(count));
  }
}

std::vector<Comparison::Difference> differences(const Facts& before, const Facts& after) {
  std::vector<Comparison::Difference> found;
  for (const auto& [what, now] : after) {
    const auto then = before.find(what);
    if (then == before.end() || then->second == now || what == BenchmarkResult::code_fact) continue;
    // Counters are reals, and never quite the same.
    const Value from = parse_value(then->second);
    const Value to = parse_value(now);
    if (what.ends_with(" (counted)") && from.index() < 2 && to.index() < 2 &&
        std::abs(real_of(to) - real_of(from)) < least_counter_change * real_of(from))
      continue;
    found.push_back({what, then->second, now});
  }
  return found;
}

Comparison compare_one(const BenchmarkKey& key, const Pair& pair, const Past& past,
                       const Suite& suite) {
  const auto side = [](const std::vector<double>& logs) {
    return Comparison::Side{logs.empty() ? 0 : std::exp(mean_of(logs)), logs.size()};
  };
  Comparison result{key, Outcome::inconclusive, side(pair.logs[0]), side(pair.logs[1])};
  const auto failure =
      std::ranges::find_if(pair.sides[1], [](const auto* r) { return !r->error.empty(); });
  if (failure != pair.sides[1].end()) {
    result.verdict = Outcome::failed;
    result.reason = (*failure)->error;
  } else if (!pair.timed()) {
    result.verdict = pair.logs[1].empty() ? Outcome::removed : Outcome::added;
    if (!pair.sides[0].empty() && !pair.logs[1].empty()) result.reason = "it failed in the base";
  } else {
    judge(pair, past, suite, result);
  }
  if (!pair.sides[0].empty() && !pair.sides[1].empty())
    result.differences = differences(pair.sides[0].back()->facts, pair.sides[1].back()->facts);
  return result;
}

}  // namespace

std::optional<double> Comparison::change() const {
  return base.processes > 0 && next.processes > 0 ? std::optional(next.time_ms / base.time_ms - 1)
                                                  : std::nullopt;
}

std::vector<Comparison> compare(const std::vector<BenchmarkResult>& base,
                                const std::vector<BenchmarkResult>& next,
                                const CompareOptions& options) {
  std::map<BenchmarkKey, Pair> pairs = pair_up(base, next, options.across);
  for (auto& [key, pair] : pairs) summarise(pair);
  const Suite suite = suite_of(pairs, options);
  const std::map<BenchmarkKey, Past> pasts = past_noise(options);
  std::vector<Comparison> results;
  results.reserve(pairs.size());
  for (const auto& [key, pair] : pairs)
    results.push_back(compare_one(key, pair, pasts.contains(key) ? pasts.at(key) : Past{}, suite));
  std::ranges::stable_sort(results, {}, [](const Comparison& c) {
    return std::pair(c.verdict, c.verdict == Outcome::same ? 0 : -std::abs(c.change().value_or(0)));
  });
  return results;
}

}  // namespace warptune::reports
