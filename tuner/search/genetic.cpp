// A steady-state genetic search. The population is the best of the history.

#include "tuner/search/methods.hpp"

namespace warptune::tuner {
namespace {

constexpr size_t founders = 12;
constexpr int attempts = 200;

class GeneticSearch : public Strategy {
 public:
  GeneticSearch(const Space& space, StrategyOptions options)
      : space_(space), options_(std::move(options)), linked_(space.linked()) {}

  std::optional<Point> propose(const History& history) override {
    if (auto known = precedents_best(space_, options_.precedents, history, 2)) return known;
    Random random = random_for(options_.seed, history);
    const auto population = history.leaders(founders + history.size() / 50);
    const bool founding = history.size() < founders || population.size() < 2;
    const auto parent = [&] {
      return population[std::min(random.below(population.size()), random.below(population.size()))]
          ->point;
    };
    for (int attempt = 0; attempt < attempts; ++attempt) {
      Point child = founding ? space_.draw(random) : parent();
      if (!founding) cross(child, parent(), random);
      // A crowded neighbourhood needs longer jumps.
      for (int i = 0; i < attempt / 20 || random.below(2) == 0; ++i) space_.mutate(child, random);
      if (!history.contains(child)) return child;
    }
    return std::nullopt;
  }

 private:
  /// Mixes gene by gene where the constraints allow, and else takes linked genes together.
  void cross(Point& child, const Point& other, Random& random) const {
    for (const std::vector<size_t>& genes : linked_) {
      Point mixed = child;
      for (const size_t gene : genes)
        mixed[gene] = random.below(2) == 0 ? other[gene] : child[gene];
      const bool valid = genes.size() == 1 || space_.valid(mixed);
      if (!valid && random.below(2) == 0) continue;
      for (const size_t gene : genes) child[gene] = valid ? mixed[gene] : other[gene];
    }
  }

  const Space& space_;
  StrategyOptions options_;
  std::vector<std::vector<size_t>> linked_;
};

}  // namespace

std::unique_ptr<Strategy> genetic_search(const Space& space, const StrategyOptions& options) {
  return std::make_unique<GeneticSearch>(space, options);
}

}  // namespace warptune::tuner
