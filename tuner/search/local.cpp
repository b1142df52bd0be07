// A best-first local search: the untried neighbours of the best point that has any, near ones
// first, with a jump now and then.

#include <algorithm>

#include "tuner/search/methods.hpp"

namespace warptune::tuner {
namespace {

constexpr size_t starts = 8;
constexpr size_t steps_between_jumps = 5;
constexpr size_t widest_reach = 32;

class LocalSearch : public Strategy {
 public:
  LocalSearch(const Space& space, StrategyOptions options)
      : space_(space), options_(std::move(options)) {}

  std::optional<Point> propose(const History& history) override {
    if (auto known = precedents_best(space_, options_.precedents, history, 1)) return known;
    Random random = random_for(options_.seed, history);
    const auto leaders = history.leaders(history.size());
    if (history.size() < starts || leaders.empty() || history.size() % steps_between_jumps == 0) {
      Point jump = history.size() < starts || leaders.empty() || random.below(2) == 0
                       ? space_.draw(random)
                       : leaders[0]->point;
      for (int i = 0; i < 3; ++i) space_.mutate(jump, random);
      if (!history.contains(jump)) return jump;
    }
    for (const Observation* leader : leaders) {
      if (exhausted_.contains(fingerprint(leader->point))) continue;
      for (const size_t reach : {size_t{1}, widest_reach}) {
        std::vector<Point> untried = space_.neighbours(leader->point, reach);
        std::erase_if(untried, [&](const Point& point) { return history.contains(point); });
        if (!untried.empty()) return untried[random.below(untried.size())];
      }
      exhausted_.insert(fingerprint(leader->point));
    }
    return std::nullopt;
  }

 private:
  const Space& space_;
  StrategyOptions options_;
  std::unordered_set<uint64_t> exhausted_;
};

}  // namespace

std::unique_ptr<Strategy> local_search(const Space& space, const StrategyOptions& options) {
  return std::make_unique<LocalSearch>(space, options);
}

}  // namespace warptune::tuner
