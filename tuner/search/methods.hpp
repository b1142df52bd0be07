#pragma once

// The strategies that `make_strategy` chooses from.

#include "core/random.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune::tuner {

/// These take precedents that are sorted, best first. They propose nothing where they find no
/// untried point, though there may be one.
std::unique_ptr<Strategy> model_search(const Space& space, const StrategyOptions& options);
std::unique_ptr<Strategy> genetic_search(const Space& space, const StrategyOptions& options);
std::unique_ptr<Strategy> local_search(const Space& space, const StrategyOptions& options);

/// A search for each kernel, all in the same trials. Null unless the space falls apart that way.
std::unique_ptr<Strategy> kernel_searches(const Space& space, const StrategyOptions& options);

/// Searches that weigh the two costs differently, in turn.
std::unique_ptr<Strategy> pareto_search(const Space& space, const StrategyOptions& options);

/// The numbers for the next step after `history`.
inline Random random_for(uint64_t seed, const History& history) {
  return Random(seed * 0x9e3779b97f4a7c15 + history.size());
}

/// The first untried of the precedents' best points, in turn, up to `depth` of each.
std::optional<Point> precedents_best(const Space& space, const std::vector<Precedent>& precedents,
                                     const History& history, size_t depth);

}  // namespace warptune::tuner
