#include "tuner/search/features.hpp"

#include <algorithm>
#include <bit>

#include "core/text.hpp"

namespace warptune::tuner {
namespace {

constexpr size_t most_categories = 16;
constexpr int warp = 32;

/// The length scales that are expected, and how much better round numbers tend to be on a GPU.
constexpr double value_length = 1;
constexpr double power_length = 1.5;
constexpr double flag_length = 2;
constexpr double small_power_lean = 0.3;
constexpr double large_power_lean = 0.7;
constexpr double warp_lean = 0.3;

bool varies(const std::vector<float>& values) {
  return std::ranges::min(values) != std::ranges::max(values);
}

std::vector<float> scaled(std::vector<float> values) {
  const auto [least, most] = std::ranges::minmax(values);
  for (float& value : values) value = most > least ? (value - least) / (most - least) : 0;
  return values;
}

}  // namespace

Features::Features(const Space& space) {
  const std::vector<Parameter>& parameters = space.definition().parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].values.size() > 1) add_parameter(i, parameters[i]);
  }
}

void Features::add_table(size_t parameter, std::vector<float> values, size_t group, double length,
                         double lean) {
  if (!varies(values)) return;
  tables_.emplace_back(parameter, std::move(values));
  columns_.push_back({group, static_cast<float>(length), static_cast<float>(lean), lean > 0});
  groups_ = group + 1;
}

void Features::add_parameter(size_t index, const Parameter& parameter) {
  const std::vector<Value>& values = parameter.values;
  const auto table = [&](const auto& function) {
    return map_to_vector(values,
                         [&](const Value& value) { return static_cast<float>(function(value)); });
  };
  const bool numeric = std::ranges::none_of(
      values, [](const Value& v) { return std::holds_alternative<std::string>(v); });
  if (!numeric && values.size() > 2 && values.size() <= most_categories) {
    const size_t group = groups_;
    for (const Value& category : values)
      add_table(index, table([&](const Value& v) { return v == category ? M_SQRT1_2 : 0; }), group,
                value_length, 0);
    return;
  }
  if (!numeric) {
    return add_table(index, scaled(table([&](const Value& v) { return &v - values.data(); })),
                     groups_, value_length, 0);
  }
  const double least = std::ranges::min(table(real_of));
  // Zero often means "off" or "no limit": it stands one step below the least of the others.
  double step = HUGE_VAL;
  for (const Value& value : values)
    step = real_of(value) > 0 ? std::min(step, real_of(value)) : step;
  add_table(index, scaled(table([&](const Value& v) {
              return least < 0 ? real_of(v) : std::log(std::max(real_of(v), step / 2));
            })),
            groups_, value_length, 0);
  if (values.size() == 2 || least < 0) return;
  add_table(index, table([](const Value& v) { return real_of(v) == 0; }), groups_, flag_length, 0);
  const auto integer = [](const Value& v) { return static_cast<uint64_t>(real_of(v)); };
  const bool large = std::ranges::max(table(real_of)) >= warp;
  add_table(index, table([&](const Value& v) { return std::popcount(integer(v)) <= 1; }), groups_,
            power_length, large ? large_power_lean : small_power_lean);
  if (std::ranges::any_of(
          values, [&](const Value& v) { return integer(v) > warp && integer(v) % warp != 0; }))
    add_table(index, table([&](const Value& v) { return integer(v) % warp == 0; }), groups_,
              flag_length, warp_lean);
}

void Features::describe(const Point& point, float* out) const {
  for (const auto& [parameter, values] : tables_) *out++ = values[point[parameter]];
}

}  // namespace warptune::tuner
