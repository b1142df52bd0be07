#include "tuner/search/history.hpp"

#include <algorithm>

namespace warptune::tuner {

uint64_t fingerprint(const Point& point) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(point.data()), point.size() * sizeof point[0]});
}

size_t History::add(Observation observation) {
  tried_.insert(fingerprint(observation.point));
  all_.emplace_back();
  settle(all_.size() - 1, std::move(observation));
  return all_.size() - 1;
}

void History::settle(size_t position, Observation outcome) {
  constexpr double least_gain = 1.01;
  if (outcome.passed() && outcome.cost * least_gain < standard_) {
    standard_ = outcome.cost;
    last_gain_ = std::max(last_gain_, position + 1);
  }
  all_.at(position) = std::move(outcome);
}

std::vector<const Observation*> History::leaders(size_t count) const {
  std::vector<const Observation*> passed;
  for (const Observation& observation : all_) {
    if (observation.passed()) passed.push_back(&observation);
  }
  const auto end = passed.begin() + static_cast<ptrdiff_t>(std::min(count, passed.size()));
  std::ranges::partial_sort(passed, end, {},
                            [](const Observation* o) { return std::pair(o->cost, o); });
  return {passed.begin(), end};
}

bool has_converged(const History& history) {
  constexpr size_t least_patience = 100;
  return history.size() - history.last_gain() >= std::max(least_patience, history.last_gain() / 2);
}

}  // namespace warptune::tuner
