#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "core/reflect.hpp"

namespace warptune {

/// The value of a parameter or an expression. Booleans are 0 and 1.
using Value = std::variant<int64_t, double, std::string>;

/// One point of a search space: a value for each parameter.
using Config = std::map<std::string, Value>;
using Sizes = std::map<std::string, int64_t>;
using Cases = std::map<std::string, std::string>;

/// What is asked of a workload, and never searched.
struct Problem {
  Sizes sizes;
  Cases cases;
  bool operator==(const Problem&) const = default;
  WARPTUNE_FIELDS(sizes, cases)
};

/// The case that tells the data files of a user's kernel apart.
constexpr const char* data_case = "data";

std::string to_text(const Value& value);
/// The form that `--config`, `--size` and `--case` accept: `a=1,b=2`.
std::string to_text(const Config& config);
std::string to_text(const Problem& problem);

/// An integer or a real number where `text` spells one, else the text itself.
Value parse_value(std::string_view text);

/// Reads `name=value,…`. Errors name `option`.
Cases parse_assignments(std::string_view text, std::string_view option);

int64_t integer_of(const Config& config, const std::string& name);

}  // namespace warptune
