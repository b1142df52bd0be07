// Seeks a Pareto front by minimising weighted geometric means of the two costs.

#include <array>

#include "tuner/search/methods.hpp"

namespace warptune::tuner {
namespace {

constexpr std::array weights = {0.5, 0.0, 1.0, 0.25, 0.75};

Observation blended(const Observation& observation, double weight) {
  const bool known = observation.passed() && observation.second_cost > 0;
  return {observation.point, observation.pending,
          known ? std::pow(observation.cost, 1 - weight) * std::pow(observation.second_cost, weight)
                : observation.cost};
}

class ParetoSearch : public Strategy {
 public:
  ParetoSearch(const Space& space, const StrategyOptions& options) {
    for (const double weight : weights) {
      StrategyOptions own{options.method, options.seed + searches_.size(), options.precedents};
      for (Precedent& precedent : own.precedents) {
        for (Observation& observation : precedent) observation = blended(observation, weight);
      }
      searches_.push_back(make_strategy(space, own));
    }
  }

  std::optional<Point> propose(const History& history) override {
    const size_t turn = history.size() % weights.size();
    History view;
    for (const Observation& observation : history.all())
      view.add(blended(observation, weights[turn]));
    return searches_[turn]->propose(view);
  }

 private:
  std::vector<std::unique_ptr<Strategy>> searches_;
};

}  // namespace

std::unique_ptr<Strategy> pareto_search(const Space& space, const StrategyOptions& options) {
  return std::make_unique<ParetoSearch>(space, options);
}

}  // namespace warptune::tuner
