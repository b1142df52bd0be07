#include "core/space.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "core/random.hpp"
#include "core/space_group.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

constexpr double largest_exact_count = 0x1p53;

std::vector<std::string> names_in(const SpaceDefinition& definition) {
  return map_to_vector(definition.parameters, [](const Parameter& p) { return p.name; });
}

/// The value of `parameter` that a user means by `typed`.
std::optional<Value> value_meant(const Parameter& parameter, const Value& typed) {
  const std::string text = to_text(typed);
  const std::string flag = lower_case(text) == "true"    ? "1"
                           : lower_case(text) == "false" ? "0"
                                                         : text;
  for (const std::string& spelling : {text, flag}) {
    for (const Value& value : parameter.values) {
      if (to_text(value) == spelling) return value;
    }
  }
  const auto* integer = std::get_if<int64_t>(&typed);
  if (integer != nullptr && *integer >= 1 && *integer <= parameter.open_up_to) return typed;
  return std::nullopt;
}

size_t position_of(const Parameter& parameter, const Value& value) {
  return static_cast<size_t>(std::ranges::find(parameter.values, value) - parameter.values.begin());
}

/// The preferred value's position, or that of the nearest number.
size_t preferred_position(const Parameter& parameter) {
  const auto gap = [&](const Value& value) {
    if (value == parameter.preferred) return -1.0;
    if (std::holds_alternative<std::string>(value) ||
        std::holds_alternative<std::string>(parameter.preferred))
      return HUGE_VAL;
    return std::abs(real_of(value) - real_of(parameter.preferred));
  };
  return static_cast<size_t>(std::ranges::min_element(parameter.values, {}, gap) -
                             parameter.values.begin());
}

/// Names the first rule that leaves nothing, given those before it.
[[noreturn]] void report_empty(const std::vector<Parameter>& parameters,
                               const std::vector<size_t>& members, const std::vector<Rule>& rules) {
  Point point(parameters.size());
  auto last = rules.begin();
  while (last + 1 != rules.end() &&
         SpaceGroup(parameters, members, {rules.begin(), last + 1}).first(point))
    ++last;
  const bool alone = !SpaceGroup(parameters, members, {*last}).first(point);
  throw InputError("{}: no config is valid, as none satisfies this{}", last->label,
                   alone ? "" : " together with the constraints before it");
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
    const std::optional<Value> meant = value_meant(*found, value);
    if (!meant) {
      const auto texts = map_to_vector(found->values, [](const Value& v) { return to_text(v); });
      throw InputError(
          "--config: {} cannot be {}; it takes {}{}", name, to_text(value), join(texts),
          found->open_up_to == 0 ? ""
                                 : fmt::format(" or any integer from 1 to {}", found->open_up_to));
    }
    if (definition.listed) {
      const auto index = static_cast<size_t>(found - definition.parameters.begin());
      std::erase_if(*definition.listed,
                    [&](const Point& p) { return p[index] != position_of(*found, *meant); });
      for (Point& point : *definition.listed) point[index] = 0;
      if (definition.listed->empty())
        throw InputError("--config: no config has {}", to_text(fixed));
    }
    found->values = {*meant};
    found->preferred = *meant;
  }
  return definition;
}

Space::Space(SpaceDefinition definition)
    : definition_(std::move(definition)), group_of_(definition_.parameters.size()) {
  const std::vector<Parameter>& parameters = definition_.parameters;
  if (parameters.size() > max_parameters || definition_.constraints.size() > max_constraints) {
    throw InputError("a space may have {} parameters and {} constraints", max_parameters,
                     max_constraints);
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].values.empty())
      throw InputError("parameter '{}' has no values", parameters[i].name);
    if (parameters[i].values.size() > 1) free_.push_back(i);
  }
  Point usual = map_to_vector(parameters, preferred_position);
  if (definition_.listed) {
    groups_ = {std::make_shared<SpaceGroup>(parameters, *definition_.listed)};
    groups_[0]->move_to_nearest(usual);
  } else {
    form_groups(usual);
  }
  default_ = config_at(usual);
}

void Space::form_groups(Point& usual) {
  const std::vector<Parameter>& parameters = definition_.parameters;
  std::map<std::string, Expr> constants;
  std::map<std::string, size_t> index_of;
  for (size_t i = 0; i < parameters.size(); ++i) {
    index_of[parameters[i].name] = i;
    if (parameters[i].values.size() == 1)
      constants[parameters[i].name] = Expr::literal(parameters[i].values[0]);
  }
  std::vector<size_t> label(parameters.size());
  std::iota(label.begin(), label.end(), 0);
  std::vector<std::pair<size_t, Rule>> rules;  // Each with one of its parameters.
  for (size_t c = 0; c < definition_.constraints.size(); ++c) {
    const Expr& constraint = definition_.constraints[c];
    Rule rule{{},
              c < definition_.places.size() ? definition_.places[c]
                                            : "constraint '" + constraint.text() + "'"};
    std::optional<size_t> last;
    at_place(rule.label, [&] {
      rule.expr = constraint.substitute(constants);
      for (const std::string& name : rule.expr.names()) {
        if (!index_of.contains(name))
          throw InputError("unknown name '{}'{}", name, suggestion(name, keys_of(index_of)));
        if (last) std::ranges::replace(label, size_t{label[index_of[name]]}, size_t{label[*last]});
        last = index_of[name];
      }
      if (!last && !truth(rule.expr.value_at({})))
        throw InputError("no config is valid, as none satisfies this");
    });
    if (last) rules.emplace_back(*last, std::move(rule));
  }
  std::map<size_t, std::pair<std::vector<size_t>, std::vector<Rule>>> groups;
  for (const size_t i : free_) groups[label[i]].first.push_back(i);
  for (const auto& [member, rule] : rules) groups[label[member]].second.push_back(rule);
  for (const auto& [unused, group] : groups) {
    const auto& [members, own_rules] = group;
    for (const size_t i : members) group_of_[i] = groups_.size();
    groups_.push_back(std::make_shared<SpaceGroup>(parameters, members, own_rules));
    if (!groups_.back()->move_to_nearest(usual)) report_empty(parameters, members, own_rules);
  }
}

bool Space::valid(const Point& point) const {
  return std::ranges::all_of(groups_, [&](const auto& group) { return group->valid(point); });
}

bool Space::contains(const Config& config) const {
  const std::optional<Point> point = point_of(config);
  return point && valid(*point);
}

Space::Count Space::count(double enough) const {
  Count total;
  for (const auto& group : groups_) {
    const Count part = group->count(enough / total.valid);
    total = {total.valid * part.valid, total.exact && part.exact};
    if (total.valid >= enough) return {enough};
  }
  total.exact = total.exact && total.valid <= largest_exact_count;
  return total;
}

Point Space::draw(Random& random) const {
  Point point(definition_.parameters.size());
  for (const auto& group : groups_) group->draw(point, random);
  return point;
}

Point Space::first() const {
  Point point(definition_.parameters.size());
  for (const auto& group : groups_) group->first(point);
  return point;
}

bool Space::advance(Point& point) const {
  for (auto group = groups_.rbegin(); group != groups_.rend(); ++group) {
    if ((*group)->next(point)) return true;
    (*group)->first(point);
  }
  return false;
}

std::vector<Point> Space::neighbours(const Point& point, size_t reach) const {
  std::vector<Point> found;
  Point other = point;
  for (const size_t i : free_) {
    const size_t end = std::min(definition_.parameters[i].values.size(), point[i] + reach + 1);
    for (other[i] = point[i] - std::min(point[i], reach); other[i] < end; ++other[i]) {
      if (other[i] != point[i] && groups_[group_of_[i]]->valid(other)) found.push_back(other);
    }
    other[i] = point[i];
  }
  return found;
}

bool Space::mutate(Point& point, Random& random) const {
  constexpr size_t attempts = 24;
  if (free_.empty()) return false;
  const auto change = [&](Point& other, size_t i) {
    const size_t length = definition_.parameters[i].values.size();
    if (length == 1) return;
    const bool up = other[i] == 0 || (other[i] + 1 < length && random.below(2) == 0);
    other[i] = random.below(2) == 0 ? (up ? other[i] + 1 : other[i] - 1)
                                    : (other[i] + 1 + random.below(length - 1)) % length;
  };
  const size_t chosen = free_[random.below(free_.size())];
  const SpaceGroup& group = *groups_[group_of_[chosen]];
  Point changed = point;
  change(changed, chosen);
  Point other;
  for (size_t attempt = 0; attempt < attempts; ++attempt) {
    other = changed;
    for (size_t further = (attempt + 7) / 8; further > 0; --further) {
      const size_t i = group.members()[random.below(group.members().size())];
      if (i != chosen) change(other, i);
    }
    if (!group.valid(other)) continue;
    point = other;
    return true;
  }
  return false;
}

std::vector<std::vector<size_t>> Space::linked() const {
  return map_to_vector(groups_, [](const auto& group) { return group->members(); });
}

std::optional<Point> Space::point_of(const Config& config) const {
  if (config.size() != definition_.parameters.size()) return std::nullopt;
  Point point;
  for (const Parameter& parameter : definition_.parameters) {
    const auto found = config.find(parameter.name);
    if (found == config.end()) return std::nullopt;
    point.push_back(position_of(parameter, found->second));
    if (point.back() == parameter.values.size()) return std::nullopt;
  }
  return point;
}

Config Space::config_at(const Point& point) const {
  Config config;
  for (size_t i = 0; i < point.size(); ++i) {
    config[definition_.parameters[i].name] = definition_.parameters[i].values[point[i]];
  }
  return config;
}

}  // namespace warptune
