#include "core/space_group.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "core/random.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

constexpr int64_t steps_before_estimate = 4'000'000;
constexpr double most_to_count = 2e7;
constexpr int64_t most_steps = 200'000'000;
constexpr int64_t most_steps_to_nearest = 2'000'000;
constexpr size_t most_codes = 2'000'000;
constexpr int probes_to_estimate = 50'000;
constexpr double largest_code = 0x1p63;

/// Takes next the rule that the fewest further assignments decide, so that pruning starts early.
std::vector<size_t> order_of_assignment(const std::vector<Parameter>& parameters,
                                        const std::vector<size_t>& members,
                                        const std::vector<Rule>& rules) {
  auto open = map_to_vector(rules, [&](const Rule& rule) {
    std::vector<size_t> used = members;
    std::erase_if(used, [&, names = rule.expr.names()](size_t i) {
      return !names.contains(parameters[i].name);
    });
    return used;
  });
  std::vector<size_t> order;
  while (!open.empty()) {
    const std::vector<size_t> next =
        std::ranges::min(open, {}, [&](const std::vector<size_t>& used) {
          double assignments = 1;
          for (const size_t i : used)
            assignments *= static_cast<double>(parameters[i].values.size());
          return assignments;
        });
    append(order, next);
    for (auto& used : open)
      std::erase_if(used, [&](size_t i) { return std::ranges::count(next, i) > 0; });
    std::erase_if(open, [](const auto& used) { return used.empty(); });
  }
  std::ranges::copy_if(members, std::back_inserter(order),
                       [&](size_t i) { return std::ranges::count(order, i) == 0; });
  return order;
}

std::vector<size_t> all_positions(size_t count) {
  std::vector<size_t> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

}  // namespace

/// Steps through the assignments, depth first.
class SpaceGroup::Walk {
 public:
  explicit Walk(const SpaceGroup& group) : group_(group), state_(group.sieve_.start()) {}

  /// At the last depth, true means that the whole assignment is valid.
  bool assign(size_t depth, size_t position) {
    ++steps;
    const Sieve::Outcome outcome = group_.sieve_.assign(state_, depth, position);
    if (outcome == Sieve::Outcome::fails) return false;
    if (undefined_at_ >= depth)
      undefined_at_ = outcome == Sieve::Outcome::undefined ? depth : SIZE_MAX;
    if (undefined_at_ != SIZE_MAX && depth + 1 == size()) report_undefined();
    return true;
  }

  bool load(const Point& point) {
    for (size_t depth = 0; depth < size(); ++depth) {
      if (!assign(depth, point[group_.members_[depth]])) return false;
    }
    return true;
  }

  void store(Point& point) const {
    for (size_t depth = 0; depth < size(); ++depth)
      point[group_.members_[depth]] = state_.positions[depth];
  }

  uint64_t code() const {
    uint64_t code = 0;
    for (size_t depth = 0; depth < size(); ++depth)
      code = code * group_.lengths_[depth] + state_.positions[depth];
    return code;
  }

  /// These also return false once `steps` reaches `limit`.
  bool first() { return search(0, 0); }
  bool next() { return search(size() - 1, state_.positions.back() + 1); }

  /// Assigns uniformly at random, and tells whether the result is valid.
  bool draw(Random& random) {
    for (size_t depth = 0; depth < size(); ++depth) {
      if (!assign(depth, random.below(group_.lengths_[depth]))) return false;
    }
    return true;
  }

  /// Picks at each depth among the values that pass. Returns the product of their numbers, whose
  /// mean is the number of valid assignments (Knuth, 1975); zero at a dead end.
  double probe(Random& random) {
    double product = 1;
    for (size_t depth = 0; depth < size(); ++depth) {
      passing_.clear();
      for (size_t position = 0; position < group_.lengths_[depth]; ++position) {
        if (assign(depth, position)) passing_.push_back(position);
      }
      if (passing_.empty()) return 0;
      assign(depth, passing_[random.below(passing_.size())]);
      product *= static_cast<double>(passing_.size());
    }
    return product;
  }

  size_t size() const { return state_.positions.size(); }

  int64_t steps = 0;
  int64_t limit = INT64_MAX;

 private:
  bool search(size_t depth, size_t position) {
    while (steps < limit) {
      if (position == group_.lengths_[depth]) {
        if (depth == 0) return false;
        position = state_.positions[--depth] + 1;
      } else if (assign(depth, position++)) {
        if (++depth == size()) return true;
        position = 0;
      }
    }
    return false;
  }

  /// No other constraint rules this assignment out, so the error is a real one.
  void report_undefined() const {
    for (size_t r = 0; r < group_.rules_.size(); ++r) {
      const Rule& rule = group_.rules_[r];
      Config values;
      for (size_t depth = 0; depth < size(); ++depth) {
        const Parameter& parameter = group_.parameters_[depth];
        if (rule.expr.names().contains(parameter.name))
          values[parameter.name] = parameter.values[state_.positions[depth]];
      }
      at_place(rule.label + ", with " + to_text(values),
               [&] { return group_.sieve_.holds(state_, r); });
    }
  }

  const SpaceGroup& group_;
  Sieve::State state_;
  size_t undefined_at_ = SIZE_MAX;
  std::vector<size_t> passing_;
};

SpaceGroup::SpaceGroup(const std::vector<Parameter>& parameters, const std::vector<size_t>& members,
                       std::vector<Rule> rules)
    : members_(order_of_assignment(parameters, members, rules)),
      parameters_(map_to_vector(members_, [&](size_t i) { return parameters[i]; })),
      lengths_(map_to_vector(parameters_, [](const Parameter& p) { return p.values.size(); })),
      rules_(std::move(rules)),
      sieve_(parameters_, map_to_vector(rules_, std::mem_fn(&Rule::expr))) {
  for (const size_t length : lengths_) volume_ *= static_cast<double>(length);
}

SpaceGroup::SpaceGroup(const std::vector<Parameter>& parameters, const std::vector<Point>& listed)
    : SpaceGroup(parameters, all_positions(parameters.size()), {}) {
  if (volume_ > largest_code)
    throw InputError("the parameters' values have over 2^63 combinations");
  listed_ = true;
  census_ = {{static_cast<double>(listed.size())},
             map_to_vector(listed, [&](const Point& point) { return encode(point); })};
  std::ranges::sort(census_.codes);
}

uint64_t SpaceGroup::encode(const Point& point) const {
  uint64_t code = 0;
  for (size_t i = 0; i < members_.size(); ++i) code = code * lengths_[i] + point[members_[i]];
  return code;
}

void SpaceGroup::decode(uint64_t code, Point& point) const {
  for (size_t i = members_.size(); i-- > 0; code /= lengths_[i])
    point[members_[i]] = code % lengths_[i];
}

bool SpaceGroup::valid(const Point& point) const {
  if (listed_) return std::ranges::binary_search(census_.codes, encode(point));
  return rules_.empty() || Walk(*this).load(point);
}

SpaceGroup::Census SpaceGroup::take_census() const {
  Census result{{0}};
  Walk walk(*this);
  walk.limit = most_steps;
  std::optional<double> estimate;
  for (bool more = walk.first(); more; more = walk.next()) {
    if (++result.count.valid <= most_codes) result.codes.push_back(walk.code());
    if (estimate || walk.steps < steps_before_estimate) continue;
    Random random(1);
    Walk prober(*this);
    double sum = 0;
    int probes = 0;
    for (; probes < probes_to_estimate && prober.steps < 4 * steps_before_estimate; ++probes)
      sum += prober.probe(random);
    estimate = sum / probes;
    if (*estimate > most_to_count) walk.limit = 0;
  }
  if (walk.steps >= walk.limit)
    return {{std::max({1.0, result.count.valid, estimate.value_or(0)}), false}};
  if (result.count.valid > most_codes || volume_ > largest_code) result.codes = {};
  return result;
}

const SpaceGroup::Census& SpaceGroup::census() const {
  if (!listed_) std::call_once(counted_, [&] { census_ = take_census(); });
  return census_;
}

Space::Count SpaceGroup::count(double enough) const {
  if (!listed_ && enough < steps_before_estimate) {
    Walk walk(*this);
    walk.limit = steps_before_estimate;
    double valid = 0;
    for (bool more = walk.first(); more; more = walk.next()) {
      if (++valid >= enough) return {valid};
    }
  }
  return census().count;
}

bool SpaceGroup::is_sparse() const {
  constexpr int draws = 2000;
  constexpr int least_valid = 20;
  std::call_once(sampled_, [&] {
    Random random(1);
    Walk walk(*this);
    int valid = 0;
    for (int i = 0; i < draws && valid < least_valid; ++i) valid += walk.draw(random) ? 1 : 0;
    sparse_ = valid < least_valid;
  });
  return sparse_;
}

void SpaceGroup::draw(Point& point, Random& random) const {
  constexpr int most_probes = 1000;
  if ((listed_ || is_sparse()) && !census().codes.empty()) {
    return decode(census_.codes[random.below(census_.codes.size())], point);
  }
  Walk walk(*this);
  for (int probes = 0; sparse_ ? walk.probe(random) == 0 : !walk.draw(random);) {
    if (!sparse_ || ++probes < most_probes) continue;
    for (size_t i = 0; i < members_.size(); ++i) point[members_[i]] = random.below(lengths_[i]);
    move_to_nearest(point);
    return;
  }
  walk.store(point);
}

bool SpaceGroup::first(Point& point) const {
  if (listed_) return !census_.codes.empty() && (decode(census_.codes[0], point), true);
  Walk walk(*this);
  walk.limit = most_steps;
  if (walk.first()) return walk.store(point), true;
  if (walk.steps < walk.limit) return false;
  Random random(1);
  for (walk.steps = 0; walk.steps < most_steps;) {
    if (walk.probe(random) > 0) return walk.store(point), true;
  }
  return false;
}

bool SpaceGroup::next(Point& point) const {
  if (listed_) {
    const auto after = std::ranges::upper_bound(census_.codes, encode(point));
    return after != census_.codes.end() && (decode(*after, point), true);
  }
  Walk walk(*this);
  return walk.load(point) && walk.next() && (walk.store(point), true);
}

bool SpaceGroup::move_to_nearest(Point& point) const {
  const Point wanted = point;
  const auto cost = [&](size_t depth, size_t position) {
    constexpr double tie_break = 1e-3;
    const size_t member = members_[depth];
    const double places = static_cast<double>(position) - static_cast<double>(wanted[member]);
    return std::abs(places) * (1 + tie_break / static_cast<double>(member + 1)) +
           (places > 0 ? tie_break * tie_break : 0);
  };
  double least = HUGE_VAL;
  if (listed_) {
    Point other = point;
    for (const uint64_t code : census_.codes) {
      decode(code, other);
      double sum = 0;
      for (size_t depth = 0; depth < members_.size(); ++depth) sum += cost(depth, other[depth]);
      if (sum < least) least = sum, point = other;
    }
    return least < HUGE_VAL;
  }
  auto nearest_first = map_to_vector(lengths_, all_positions);
  for (size_t depth = 0; depth < members_.size(); ++depth)
    std::ranges::sort(nearest_first[depth], {},
                      [&](size_t position) { return cost(depth, position); });
  Walk walk(*this);
  const std::function<void(size_t, double)> descend = [&](size_t depth, double sum) {
    if (depth == members_.size()) return least = sum, walk.store(point);
    for (const size_t position : nearest_first[depth]) {
      if (sum + cost(depth, position) >= least || walk.steps > most_steps_to_nearest) break;
      if (walk.assign(depth, position)) descend(depth + 1, sum + cost(depth, position));
    }
  };
  descend(0, 0);
  return least < HUGE_VAL || (walk.steps > most_steps_to_nearest && first(point));
}

}  // namespace warptune
