#include "core/space.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "core/random.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

constexpr int64_t most_steps_to_count = 3'000'000;
constexpr int draws_to_estimate = 200'000;
constexpr int draws_to_sample = 20'000;
constexpr double largest_exact_count = 0x1p53;

std::vector<std::string> names_in(const SpaceDefinition& definition) {
  return map_to_vector(definition.parameters, [](const Parameter& p) { return p.name; });
}

bool accepts(const Parameter& parameter, const Value& value) {
  const auto* integer = std::get_if<int64_t>(&value);
  return std::ranges::count(parameter.values, value) > 0 ||
         (integer != nullptr && *integer >= 1 && *integer <= parameter.open_up_to);
}

/// Orders the values by their distance from the preferred one, the smaller first.
void put_preferred_first(Parameter& parameter) {
  const std::vector<Value> values = parameter.values;
  const auto place = [&](const Value& value) {
    return std::ranges::find(values, value) - values.begin();
  };
  const auto centre = place(parameter.preferred);
  std::ranges::stable_sort(parameter.values, {},
                           [&](const Value& value) { return std::abs(place(value) - centre); });
}

}  // namespace

Parameter integer_parameter(std::string name, const std::vector<int64_t>& values, int64_t preferred,
                            int64_t open_up_to) {
  return {std::move(name), {values.begin(), values.end()}, preferred, open_up_to};
}

std::vector<int64_t> powers_of_two(int64_t lowest, int64_t highest) {
  std::vector<int64_t> values;
  for (int64_t value = lowest; value <= highest; value *= 2) values.push_back(value);
  return values;
}

SpaceDefinition fix(SpaceDefinition definition, const Config& fixed) {
  for (const auto& [name, value] : fixed) {
    const auto found = std::ranges::find(definition.parameters, name, &Parameter::name);
    if (found == definition.parameters.end()) {
      throw InputError("--config: unknown parameter '{}'; the parameters are {}", name,
                       join(names_in(definition)));
    }
    if (!accepts(*found, value)) {
      const auto texts = map_to_vector(found->values, [](const Value& v) { return to_text(v); });
      throw InputError(
          "--config: {} cannot be {}; it takes {}{}", name, to_text(value), join(texts),
          found->open_up_to == 0 ? ""
                                 : fmt::format(" or any integer from 1 to {}", found->open_up_to));
    }
    found->values = {value};
    found->preferred = value;
  }
  return definition;
}

/// Steps through the assignments of groups, checking each constraint as early as it can.
class Space::Walk {
 public:
  Walk(const SpaceDefinition& definition, Point start)
      : point(std::move(start)), definition_(definition), slots_(point.size()) {
    for (size_t i = 0; i < point.size(); ++i) set(i, point[i]);
  }
  explicit Walk(const SpaceDefinition& definition)
      : Walk(definition, Point(definition.parameters.size())) {}

  bool first(const Group& group) { return search(group, 0, 0); }
  bool next(const Group& group) {
    return search(group, group.members.size() - 1, point[group.members.back()] + 1);
  }

  /// Assigns at random, and tells whether the result is valid.
  bool draw(const Group& group, Random& random) {
    for (size_t depth = 0; depth < group.members.size(); ++depth) {
      set(group.members[depth], random.below(size(group.members[depth])));
      if (!passes(group, depth)) return false;
    }
    return true;
  }

  size_t size(size_t parameter) const { return definition_.parameters[parameter].values.size(); }

  Point point;
  int64_t steps = 0;

 private:
  void set(size_t parameter, size_t position) {
    point[parameter] = position;
    slots_[parameter] = definition_.parameters[parameter].values[position];
  }

  bool passes(const Group& group, size_t depth) const {
    return std::ranges::all_of(group.checks[depth], [&](const Check& check) {
      try {
        return check.bound.holds(slots_);
      } catch (const InputError& error) {
        throw InputError("constraint '{}': {}", definition_.constraints[check.constraint].text(),
                         error.what());
      }
    });
  }

  bool search(const Group& group, size_t depth, size_t position) {
    while (true) {
      ++steps;
      if (position == size(group.members[depth])) {
        if (depth == 0) return false;
        position = point[group.members[--depth]] + 1;
        continue;
      }
      set(group.members[depth], position++);
      if (!passes(group, depth)) continue;
      if (++depth == group.members.size()) return true;
      position = 0;
    }
  }

  const SpaceDefinition& definition_;
  std::vector<Value> slots_;
};

Space::Space(SpaceDefinition definition) : definition_(std::move(definition)) {
  for (const Parameter& parameter : definition_.parameters) {
    if (parameter.values.empty()) throw InputError("parameter '{}' has no values", parameter.name);
  }
  form_groups();
  choose_default();
}

void Space::form_groups() {
  const std::vector<std::string> names = names_in(definition_);
  // Fixed parameters come first, so that a constraint on them prunes at once.
  std::vector<size_t> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(
      order, [&](size_t i) { return definition_.parameters[i].values.size() == 1; });

  std::vector<size_t> label(names.size());
  std::iota(label.begin(), label.end(), 0);
  std::vector<std::vector<Check>> decided_by(names.size());
  for (size_t c = 0; c < definition_.constraints.size(); ++c) {
    const Expr& constraint = definition_.constraints[c];
    BoundExpr bound(constraint, names);
    const std::set<std::string> used = constraint.names();
    std::optional<size_t> last;
    for (const size_t i : order) {
      if (!used.contains(names[i])) continue;
      if (last) std::ranges::replace(label, size_t{label[i]}, size_t{label[*last]});
      last = i;
    }
    if (last) {
      decided_by[*last].push_back({c, std::move(bound)});
    } else if (!bound.holds({})) {
      throw InputError("no config is valid: a constraint is always false");
    }
  }
  std::map<size_t, Group> groups;
  for (const size_t i : order) {
    groups[label[i]].members.push_back(i);
    groups[label[i]].checks.push_back(std::move(decided_by[i]));
  }
  for (auto& [unused, group] : groups) groups_.push_back(std::move(group));
}

void Space::choose_default() {
  SpaceDefinition nearest_first = definition_;
  std::ranges::for_each(nearest_first.parameters, put_preferred_first);
  Walk walk(nearest_first);
  for (const Group& group : groups_) {
    if (!walk.first(group)) report_empty(group);
  }
  for (size_t i = 0; i < walk.point.size(); ++i) {
    const Parameter& parameter = nearest_first.parameters[i];
    default_[parameter.name] = parameter.values[walk.point[i]];
  }
}

void Space::report_empty(const Group& group) const {
  for (size_t last = 0;; ++last) {
    Group relaxed = group;
    for (std::vector<Check>& checks : relaxed.checks) {
      std::erase_if(checks, [&](const Check& check) { return check.constraint > last; });
    }
    if (!Walk(definition_).first(relaxed)) {
      throw InputError("no config is valid: none satisfies {}",
                       definition_.constraints[last].text());
    }
  }
}

bool Space::contains(const Config& config) const {
  if (config.size() != definition_.parameters.size()) return false;
  std::vector<Value> slots;
  for (const Parameter& parameter : definition_.parameters) {
    const auto found = config.find(parameter.name);
    if (found == config.end() || std::ranges::count(parameter.values, found->second) == 0) {
      return false;
    }
    slots.push_back(found->second);
  }
  for (const Group& group : groups_) {
    for (const std::vector<Check>& checks : group.checks) {
      for (const Check& check : checks) {
        if (!check.bound.holds(slots)) return false;
      }
    }
  }
  return true;
}

Space::Count Space::count(double enough) const {
  Count total;
  for (const Group& group : groups_) {
    Walk walk(definition_);
    double valid = 0;
    bool more = walk.first(group);
    for (; more && walk.steps < most_steps_to_count; more = walk.next(group)) {
      if (total.valid * ++valid >= enough) return {enough};
    }
    if (more) {
      Random random(1);
      double share = 0;
      for (int i = 0; i < draws_to_estimate; ++i) share += walk.draw(group, random) ? 1 : 0;
      for (const size_t member : group.members) share *= static_cast<double>(walk.size(member));
      valid = std::max(valid, share / draws_to_estimate);
      total.exact = false;
    }
    total.valid *= valid;
  }
  total.exact = total.exact && total.valid <= largest_exact_count;
  return total;
}

Config Space::sample(Random& random) const {
  Walk walk(definition_);
  for (const Group& group : groups_) {
    int draws = 0;
    while (draws < draws_to_sample && !walk.draw(group, random)) ++draws;
    if (draws < draws_to_sample) continue;
    // Valid assignments are rare, so pruning finds them all quickly: keep one of them.
    Point kept;
    uint64_t seen = 0;
    walk.steps = 0;
    for (bool more = walk.first(group); more; more = walk.next(group)) {
      if (random.below(++seen) == 0) kept = walk.point;
      if (walk.steps > most_steps_to_count) break;
    }
    walk.point = kept;
  }
  return config_at(walk.point);
}

Point Space::first() const {
  Walk walk(definition_);
  for (const Group& group : groups_) walk.first(group);
  return walk.point;
}

bool Space::advance(Point& point) const {
  Walk walk(definition_, point);
  for (auto group = groups_.rbegin(); group != groups_.rend(); ++group) {
    if (walk.next(*group)) {
      point = walk.point;
      return true;
    }
    walk.first(*group);
  }
  return false;
}

Config Space::config_at(const Point& point) const {
  Config config;
  for (size_t i = 0; i < point.size(); ++i) {
    config[definition_.parameters[i].name] = definition_.parameters[i].values[point[i]];
  }
  return config;
}

}  // namespace warptune
