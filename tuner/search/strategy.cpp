#include "tuner/search/strategy.hpp"

#include "core/error.hpp"
#include "core/random.hpp"

namespace warptune::tuner {
namespace {

class Exhaustive : public Strategy {
 public:
  explicit Exhaustive(const Space& space) : space_(space), point_(space.first()) {}

  std::optional<Config> propose(const History& history) override {
    for (; !finished_; finished_ = !space_.advance(point_)) {
      Config config = space_.config_at(point_);
      if (!history.contains(config)) return config;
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

  std::optional<Config> propose(const History& history) override {
    // A resumed search first draws again all that it drew before.
    constexpr size_t patience = 1000;
    for (size_t draws = 0; !nearly_done_ && draws < patience + 4 * history.size(); ++draws) {
      Config config = space_.sample(random_);
      if (!history.contains(config)) return config;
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

}  // namespace

uint64_t History::fingerprint(const Config& config) {
  return std::hash<std::string>()(to_text(config));
}

std::unique_ptr<Strategy> make_strategy(const std::string& name, const Space& space,
                                        uint64_t seed) {
  if (name == "random") return std::make_unique<RandomSearch>(space, seed);
  if (name == "exhaustive") return std::make_unique<Exhaustive>(space);
  throw InputError("--strategy: unknown strategy '{}'; use random or exhaustive", name);
}

}  // namespace warptune::tuner
