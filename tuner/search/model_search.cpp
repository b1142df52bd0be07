// Bayesian optimisation: the point with the greatest expected improvement under a Gaussian process.

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/text.hpp"
#include "tuner/search/gaussian_process.hpp"
#include "tuner/search/methods.hpp"

namespace warptune::tuner {
namespace {

using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;
using Observations = std::vector<const Observation*>;

/// These bound the cost of a step.
constexpr size_t most_modelled = 256;
constexpr size_t most_tuned_on = 128;
constexpr size_t most_pending = 64;
constexpr size_t neighbour_reach = 16;
constexpr size_t draws_to_score = 200;
constexpr size_t leaders_to_vary = 3;
constexpr int variations_to_score = 30;
constexpr int climbs = 2;
constexpr size_t most_codes_kept = 10'000;

constexpr size_t first_trials = 4;
constexpr size_t draws_for_first_trial = 20;
constexpr size_t first_trials_from_precedents = 8;
constexpr float rank_share = 0.8F;
/// Scales the deviation: a little less exploration than the process asks for.
constexpr float confidence = 0.85F;

/// What is assumed of a space, by its size.
struct Outlook {
  /// The variance of linear trends, beside 1 for all other structure.
  float trends;
  /// A gain counts from so many deviations of the targets on.
  float least_gain;
};

/// A budget covers so little of a vast space that mostly trends can be learnt, and polishing one
/// spot is a waste.
Outlook outlook_for(const Space& space) {
  constexpr double vast = 1e6;
  return space.count(vast).valid >= vast ? Outlook{4, 0.15F} : Outlook{0.05F, 0};
}

double rank_key(const Observation* observation) {
  return observation->passed() ? observation->cost : HUGE_VAL;
}

/// Up to `count` of the finished `observations`: the best, the latest, and a spread of the rest.
Observations representatives(Observations observations, size_t count) {
  if (observations.size() <= count) return observations;
  Observations kept(observations.end() - static_cast<ptrdiff_t>(count / 4), observations.end());
  observations.resize(observations.size() - kept.size());
  std::ranges::stable_sort(observations, {}, rank_key);
  const size_t best = count / 4;
  const size_t rest = count - kept.size() - best;
  for (size_t i = 0; i < best + rest; ++i)
    kept.push_back(
        observations[i < best ? i : best + (i - best) * (observations.size() - best) / rest]);
  return kept;
}

VectorXf standardised(VectorXf values) {
  values.array() -= values.mean();
  return values / std::max(1e-6F, values.norm() / std::sqrt(static_cast<float>(values.size())));
}

/// Mostly the logit of each rank, which a few very slow configs cannot flatten, and partly the
/// speed, which tells a large gain from a small one. A failure is just slower than the slowest.
VectorXf targets_of(const Observations& observations) {
  const double best = rank_key(std::ranges::min(observations, {}, rank_key));
  Eigen::ArrayXf speeds(observations.size());
  for (Index i = 0; const Observation* observation : observations)
    speeds[i++] = static_cast<float>(best / rank_key(observation));
  speeds = (speeds > 0).select(speeds, 0.99F * (speeds > 0).select(speeds, 1).minCoeff());
  const Eigen::ArrayXf shares = speeds.unaryExpr([&](float speed) {
    return static_cast<float>((speeds < speed).count() + (speeds <= speed).count()) /
           static_cast<float>(2 * speeds.size());
  });
  return standardised(rank_share * standardised((shares / (1 - shares)).log()) +
                      (1 - rank_share) * standardised(speeds));
}

std::vector<Point> points_of(const Observations& observations) {
  return map_to_vector(observations, std::mem_fn(&Observation::point));
}

float expected_improvement(float gain, float deviation) {
  const float z = gain / deviation;
  if (z < -5) return 1e-9F * deviation / (z * z * z * z);
  return gain * std::erfc(-z * float{M_SQRT1_2}) / 2 +
         deviation * std::exp(-z * z / 2) * 0.39894228F;
}

class ModelSearch : public Strategy {
 public:
  ModelSearch(const Space& space, StrategyOptions options)
      : space_(space),
        options_(std::move(options)),
        outlook_(outlook_for(space)),
        features_(space),
        model_(features_.columns(), outlook_.trends) {
    std::vector<Features::Column> columns = features_.columns();
    std::vector<GaussianProcess> guides;
    for (const Precedent& precedent : options_.precedents) {
      const Observations all = map_to_vector(precedent, [](const Observation& o) { return &o; });
      if (all.size() < first_trials || !all[0]->passed() || columns.empty()) continue;
      const Observations few = representatives(all, most_tuned_on);
      const Observations many = representatives(all, most_modelled);
      GaussianProcess& guide = guides.emplace_back(features_.columns(), outlook_.trends);
      guide.tune(describe(points_of(few)), targets_of(few));
      guide.condition(describe(points_of(many)), targets_of(many));
    }
    guides_ = std::move(guides);
    for (size_t i = 0; i < guides_.size(); ++i) {
      const auto count = static_cast<float>(guides_.size());
      columns.push_back({columns.back().group + 1, std::sqrt(count), 2 / count});
    }
    model_ = GaussianProcess(columns, outlook_.trends);
  }

  std::optional<Point> propose(const History& history) override {
    Random random = random_for(options_.seed, history);
    if (auto known = history.size() <= first_trials_from_precedents
                         ? precedents_best(space_, options_.precedents, history, 1)
                         : std::nullopt)
      return known;
    Observations finished;
    std::vector<Point> pending;
    for (const Observation& observation : history.all()) {
      if (!observation.pending) finished.push_back(&observation);
      if (observation.pending && pending.size() < most_pending)
        pending.push_back(observation.point);
    }
    if (features_.columns().empty()) return std::nullopt;
    if (std::ranges::none_of(finished, &Observation::passed) ||
        (guides_.empty() && history.size() < first_trials))
      return round_point(history, random);
    retune(finished);
    const Observations data = representatives(finished, most_modelled);
    const VectorXf targets = targets_of(data);
    std::vector<Point> points = points_of(data);
    append(points, pending);
    model_.condition(describe(points), targets);
    float standard = targets.maxCoeff();
    if (!pending.empty()) standard = std::max(standard, model_.mean(describe(pending)).maxCoeff());
    return first_new_code(most_promising(history, standard + outlook_.least_gain, random), points);
  }

 private:
  MatrixXf describe(const std::vector<Point>& points) const {
    const auto own = static_cast<Index>(features_.columns().size());
    MatrixXf matrix(own + std::ssize(guides_), points.size());
    for (Index i = 0; const Point& point : points)
      features_.describe(point, matrix.col(i++).data());
    for (Index row = own; const GaussianProcess& guide : guides_)
      matrix.row(row++) = guide.mean(matrix.topRows(own)) / 4 + 0.5F;
    return matrix;
  }

  /// Of a few random points, the one with the roundest numbers.
  std::optional<Point> round_point(const History& history, Random& random) const {
    std::vector<Point> points(draws_for_first_trial);
    for (Point& point : points) point = space_.draw(random);
    std::erase_if(points, [&](const Point& point) { return history.contains(point); });
    if (points.empty()) return std::nullopt;
    Index best = 0;
    model_.expected(describe(points)).maxCoeff(&best);
    return points[best];
  }

  /// Each time the data has grown by a fifth, and on just that much of it, so that a resumed search
  /// has the same model.
  void retune(Observations finished) {
    size_t count = 0;
    for (size_t next = 5; next <= finished.size(); next += next / 5) count = next;
    if (count == std::exchange(tuned_on_, count)) return;
    finished.resize(count);
    if (std::ranges::none_of(finished, &Observation::passed)) return;
    const Observations data = representatives(finished, most_tuned_on);
    model_.tune(describe(points_of(data)), targets_of(data));
  }

  /// Scores random points and those around the leaders, then climbs from the best of them. Gives
  /// the best few in order, and ever fewer of the rest.
  std::vector<Point> most_promising(const History& history, float standard, Random& random) const {
    std::vector<std::pair<float, Point>> scored;
    std::unordered_set<uint64_t> seen;
    const auto score = [&](std::vector<Point> points) {
      std::erase_if(points, [&](const Point& p) {
        return history.contains(p) || !seen.insert(fingerprint(p)).second;
      });
      if (points.empty()) return;
      const auto [mean, deviation] = model_.predict(describe(points));
      for (Index i = 0; i < mean.size(); ++i)
        scored.emplace_back(expected_improvement(mean[i] - standard, confidence * deviation[i]),
                            std::move(points[i]));
    };
    std::vector<Point> pool(draws_to_score);
    for (Point& point : pool) point = space_.draw(random);
    for (const Observation* leader : history.leaders(leaders_to_vary)) {
      append(pool, space_.neighbours(leader->point, neighbour_reach));
      for (int i = 0; i < variations_to_score; ++i) {
        Point& point = pool.emplace_back(leader->point);
        for (int steps = 2 + i % 2; steps > 0; --steps) space_.mutate(point, random);
      }
    }
    score(std::move(pool));
    for (int round = 0; round < climbs; ++round) {
      const auto end = scored.begin() + std::min<ptrdiff_t>(std::ssize(scored), leaders_to_vary);
      std::ranges::partial_sort(scored, end, std::greater());
      pool.clear();
      for (auto start = scored.begin(); start != end; ++start)
        append(pool, space_.neighbours(start->second, neighbour_reach));
      score(std::move(pool));
    }
    std::ranges::sort(scored, std::greater());
    pool.clear();
    for (size_t rank = 0; rank < scored.size(); rank += 1 + rank / 8)
      pool.push_back(std::move(scored[rank].second));
    return pool;
  }

  /// The first of `candidates` whose code is not that of one of `tried`, or else the very first.
  std::optional<Point> first_new_code(const std::vector<Point>& candidates,
                                      const std::vector<Point>& tried) {
    if (candidates.empty()) return std::nullopt;
    if (!options_.code_of) return candidates[0];
    if (codes_.size() > most_codes_kept) codes_.clear();
    const auto code_of = [&](const Point& point) {
      const auto [entry, added] = codes_.try_emplace(fingerprint(point));
      if (added) entry->second = options_.code_of(point);
      return entry->second;
    };
    const std::vector<std::string> known = map_to_vector(tried, code_of);
    const auto found = std::ranges::find_if(candidates, [&](const Point& point) {
      const std::string code = code_of(point);
      return code.empty() || std::ranges::find(known, code) == known.end();
    });
    return found == candidates.end() ? candidates[0] : *found;
  }

  const Space& space_;
  StrategyOptions options_;
  Outlook outlook_;
  Features features_;
  /// A model of each precedent. What it predicts is one more feature.
  std::vector<GaussianProcess> guides_;
  GaussianProcess model_;
  size_t tuned_on_ = 0;
  std::unordered_map<uint64_t, std::string> codes_;
};

}  // namespace

std::unique_ptr<Strategy> model_search(const Space& space, const StrategyOptions& options) {
  return std::make_unique<ModelSearch>(space, options);
}

}  // namespace warptune::tuner
