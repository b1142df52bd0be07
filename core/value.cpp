#include "core/value.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

template <typename Number>
bool spells(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

template <typename Map>
std::vector<std::string> assignments(const Map& map) {
  return map_to_vector(
      map, [](const auto& item) { return item.first + "=" + to_text(Value(item.second)); });
}

}  // namespace

std::string to_text(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string to_text(const Config& config) { return join(assignments(config), ","); }

std::string to_text(const Problem& problem) {
  std::vector<std::string> parts = assignments(problem.sizes);
  append(parts, assignments(problem.cases));
  return join(parts, ",");
}

Value parse_value(std::string_view text) {
  if (int64_t integer = 0; spells(text, integer)) return integer;
  if (double real = 0; spells(text, real) && std::isfinite(real)) return real;
  return std::string(text);
}

Cases parse_assignments(std::string_view text, std::string_view option) {
  Cases result;
  for (const std::string& item : split(text, ',')) {
    const size_t sign = item.find('=');
    if (sign == 0 || sign == std::string::npos)
      throw InputError("{}: '{}' is not of the form name=value", option, item);
    const std::array<std::string, 2> sides = {std::string(trim(item.substr(0, sign))),
                                              std::string(trim(item.substr(sign + 1)))};
    const auto [place, added] = result.emplace(sides[0], sides[1]);
    if (!added && place->second != sides[1]) {
      throw InputError("{}: {} is given twice, as {} and {}", option, sides[0], place->second,
                       sides[1]);
    }
  }
  return result;
}

int64_t integer_of(const Config& config, const std::string& name) {
  const auto found = config.find(name);
  if (found == config.end() || !std::holds_alternative<int64_t>(found->second)) {
    throw InputError("the config has no integer parameter '{}'", name);
  }
  return std::get<int64_t>(found->second);
}

}  // namespace warptune
