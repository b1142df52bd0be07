#include "tuner/search/strategy.hpp"

#include <algorithm>

#include "tuner/search/methods.hpp"

namespace warptune::tuner {
namespace {

class Exhaustive : public Strategy {
 public:
  explicit Exhaustive(const Space& space) : space_(space), point_(space.first()) {}

  std::optional<Point> propose(const History& history) override {
    for (; !finished_; finished_ = !space_.advance(point_)) {
      if (!history.contains(point_)) return point_;
    }
    return std::nullopt;
  }

 private:
  const Space& space_;
  Point point_;
  bool finished_ = false;
};

class RandomSearch : public Strategy {
 public:
  RandomSearch(const Space& space, uint64_t seed) : space_(space), random_(seed), rest_(space) {}

  std::optional<Point> propose(const History& history) override {
    // A resumed search first draws again all that it drew before.
    constexpr size_t patience = 1000;
    for (size_t draws = 0; !nearly_done_ && draws < patience + 4 * history.size(); ++draws) {
      Point point = space_.draw(random_);
      if (!history.contains(point)) return point;
    }
    nearly_done_ = true;
    return rest_.propose(history);
  }

 private:
  const Space& space_;
  Random random_;
  bool nearly_done_ = false;
  Exhaustive rest_;
};

/// Fills in with random points, so that a search ends only when the space does.
class Complete : public Strategy {
 public:
  Complete(std::unique_ptr<Strategy> first, const Space& space, uint64_t seed)
      : first_(std::move(first)), rest_(space, seed) {}

  std::optional<Point> propose(const History& history) override {
    const std::optional<Point> point = first_->propose(history);
    return point ? point : rest_.propose(history);
  }
  bool concludes() const override { return first_->concludes(); }
  std::optional<Point> conclude(const History& history) override {
    return first_->conclude(history);
  }

 private:
  std::unique_ptr<Strategy> first_;
  RandomSearch rest_;
};

std::unique_ptr<Strategy> guided_search(const Space& space, const StrategyOptions& options) {
  if (options.pareto) return pareto_search(space, options);
  if (auto searches = options.by_kernel ? kernel_searches(space, options) : nullptr)
    return searches;
  if (options.method == Method::model) return model_search(space, options);
  return options.method == Method::genetic ? genetic_search(space, options)
                                           : local_search(space, options);
}

}  // namespace

std::optional<Point> precedents_best(const Space& space, const std::vector<Precedent>& precedents,
                                     const History& history, size_t depth) {
  for (size_t rank = 0; rank < depth; ++rank) {
    for (const Precedent& precedent : precedents) {
      if (rank >= precedent.size() || !precedent[rank].passed()) continue;
      const Point& point = precedent[rank].point;
      if (!history.contains(point) && space.valid(point)) return point;
    }
  }
  return std::nullopt;
}

std::unique_ptr<Strategy> make_strategy(const Space& space, StrategyOptions options) {
  if (options.method == Method::exhaustive) return std::make_unique<Exhaustive>(space);
  if (options.method == Method::random) return std::make_unique<RandomSearch>(space, options.seed);
  for (Precedent& precedent : options.precedents)
    std::ranges::stable_sort(precedent, {},
                             [](const Observation& o) { return o.passed() ? o.cost : HUGE_VAL; });
  return std::make_unique<Complete>(guided_search(space, options), space, options.seed);
}

}  // namespace warptune::tuner
