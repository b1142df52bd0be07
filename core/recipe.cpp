#include "core/recipe.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace warptune {

int64_t whole_number(const Value& value, int64_t least) {
  const double real = real_of(value);
  const auto* integer = std::get_if<int64_t>(&value);
  if (integer == nullptr && (std::floor(real) != real || std::abs(real) > 0x1p53))
    throw InputError("{} is not a whole number; use // or ceil_div to divide", real);
  const int64_t number = integer != nullptr ? *integer : std::llround(real);
  if (number < least) throw InputError("is {}, but must be at least {}", number, least);
  return number;
}

std::string spelling(const Value& value) {
  return std::holds_alternative<double>(value) ? fmt::format("{:#}", std::get<double>(value))
                                               : to_text(value);
}

std::optional<Build> work_out(const Recipe& recipe, const Config& config, const Sizes& sizes) {
  Config known = config;
  known.insert(sizes.begin(), sizes.end());
  const auto text = [&](const Pieces& pieces) {
    return join(
        map_to_vector(pieces, [&](const Expr& piece) { return spelling(piece.value_at(known)); }),
        "");
  };
  const auto whole = [&](const Expr& expr, int64_t least) {
    return whole_number(expr.value_at(known), least);
  };
  try {
    if (!std::ranges::all_of(recipe.constraints, [&](const Expr& constraint) {
          return truth(constraint.value_at(known));
        }))
      return std::nullopt;
    Build build{recipe.macros ? Config{} : config};
    for (const auto& [name, value] : recipe.macros.value_or(std::map<std::string, Expr>{}))
      build.macros[name] = value.value_at(known);
    for (const Pieces& option : recipe.options) append(build.options, split(text(option), ' '));
    for (const Recipe::Launch& launch : recipe.launches) {
      if (whole(launch.count, 0) == 0) continue;
      Build::Launch& made = build.launches.emplace_back(Build::Launch{launch.label,
                                                                      text(launch.name),
                                                                      {},
                                                                      {},
                                                                      whole(launch.shared_bytes, 0),
                                                                      whole(launch.count, 0)});
      for (size_t axis = 0; axis < 3; ++axis) {
        made.block.at(axis) = whole(launch.block.at(axis), 1);
        made.grid.at(axis) = whole(launch.grid.at(axis), 0);
      }
    }
    return build;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::vector<std::string> Build::flags() const {
  std::vector<std::string> words = map_to_vector(
      macros, [](const auto& macro) { return "-D" + macro.first + "=" + spelling(macro.second); });
  for (const Launch& launch : launches) {
    const std::string stem = "-D" + upper_case(identifier(launch.label));
    for (size_t axis = 0; axis < 3; ++axis)
      words.push_back(fmt::format("{}_BLOCK_{}={}", stem, "XYZ"[axis], launch.block.at(axis)));
    for (size_t axis = 0; axis < 3; ++axis)
      words.push_back(fmt::format("{}_GRID_{}={}", stem, "XYZ"[axis], launch.grid.at(axis)));
    words.push_back(fmt::format("{}_SHARED_BYTES={}", stem, launch.shared_bytes));
  }
  append(words, options);
  return words;
}

std::vector<std::string> changed_files(const Recipe& recipe) {
  std::vector<std::string> changed;
  for (const auto& [path, hash] : recipe.files) {
    const std::string now = hash_of_file(path);
    if (!now.empty() && now != hash) changed.push_back(path);
  }
  return changed;
}

}  // namespace warptune
