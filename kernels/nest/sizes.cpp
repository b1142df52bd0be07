#include "kernels/nest/sizes.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "kernels/nest/reference.hpp"

namespace warptune::kernels {
namespace {

using polyhedral::Nest;

constexpr int64_t largest_guess = 1 << 20;
constexpr double most_guessed_instances = 1.5e8;
constexpr double most_guessed_bytes = 2e8;
/// A loop whose bounds are not affine hides its length, so it is presumed to be another size.
constexpr int64_t largest_blind_guess = 256;

bool fits(Scalar type, int64_t value) {
  if (type == Scalar::boolean) return value == 0 || value == 1;
  return with_type(type, [&]<typename Number>(Number) {
    if constexpr (std::is_integral_v<Number>) return std::in_range<Number>(value);
    return false;
  });
}

bool has_work(const Source& source, const Sizes& sizes) {
  return std::ranges::all_of(source.nests,
                             [&](const Nest& nest) { return nest.has_work.evaluate(sizes) != 0; });
}

bool is_flag(const Source& source, const std::string& name) {
  return std::ranges::any_of(source.nests, [&](const Nest& nest) {
    return std::ranges::any_of(nest.sizes, [&](int64_t size) {
      return nest.variable(size).name == name && nest.variable(size).type.scalar == Scalar::boolean;
    });
  });
}

bool hides_loops(const Nest& nest) {
  return std::ranges::any_of(nest.statements, [](const polyhedral::Statement& statement) {
    return contains(*statement.code, polyhedral::is_loop);
  });
}

bool is_good_guess(const Source& source, const Sizes& sizes) {
  try {
    const auto is_quick = [&](const Nest& nest) {
      return count_instances(nest, sizes) <= most_guessed_instances;
    };
    return std::ranges::all_of(source.nests, is_quick) &&
           host_bytes(source, sizes) <= most_guessed_bytes && !objection_to(source, sizes) &&
           has_work(source, sizes);
  } catch (const InputError&) {  // At these sizes something overflows.
    return false;
  }
}

}  // namespace

std::vector<std::string> size_names(const Source& source) {
  std::vector<std::string> names;
  for (const Nest& nest : source.nests) append(names, nest.size_names());
  return names;
}

Sizes by_own_names(const Source& source, const Sizes& asked) {
  Sizes sizes = asked;
  const std::vector<std::string> names = size_names(source);
  for (const Nest& nest : source.nests) {
    for (const int64_t size : nest.sizes) {
      const polyhedral::Variable& variable = nest.variable(size);
      if (!asked.contains(variable.spelling)) continue;
      sizes.try_emplace(variable.name, asked.at(variable.spelling));
      if (std::ranges::count(names, variable.spelling) == 0) sizes.erase(variable.spelling);
    }
  }
  return sizes;
}

std::optional<std::string> objection_to(const Source& source, const Sizes& sizes) {
  for (const Nest& nest : source.nests) {
    for (const int64_t size : nest.sizes) {
      const polyhedral::Variable& variable = nest.variable(size);
      if (fits(variable.type.scalar, sizes.at(variable.name))) continue;
      return fmt::format("{} does not fit its type, {}", variable.name,
                         polyhedral::host_type(variable.type.scalar));
    }
    for (const polyhedral::Assumption& assumption : nest.assumptions) {
      if (assumption.condition.evaluate(sizes) != 0) continue;
      return fmt::format("the kernels need that {}: {}", assumption.reason,
                         assumption.condition.text());
    }
  }
  return std::nullopt;
}

double host_bytes(const Source& source, const Sizes& sizes) {
  double total = 0;
  for (const Nest& nest : source.nests) {
    for (const polyhedral::Array& array : nest.arrays) {
      auto bytes = static_cast<double>(source.scop.bytes_of(nest.variable(array.variable).type));
      for (const Expr& extent : array.extents)
        bytes *= static_cast<double>(std::max<int64_t>(0, extent.evaluate(sizes)));
      if (array.in_memory) total += bytes * (array.written ? 3 : 1);
    }
  }
  return total;
}

Sizes guess_sizes(const Source& source, const Sizes& given) {
  // The lengths of inspected pointers are found later, from the inputs.
  Sizes sizes = given;
  for (const Nest& nest : source.nests) {
    for (const polyhedral::Inspection& inspection : nest.inspections)
      sizes.try_emplace(inspection.size, 1);
  }
  std::vector<std::string> open = size_names(source);
  std::erase_if(open, [&](const std::string& name) { return sizes.contains(name); });
  if (open.empty()) return sizes;
  const auto is_blind = [](const Nest& nest) {
    return hides_loops(nest) || !nest.inspections.empty();
  };
  // First all alike; then one apart, as a filter's radius or a padded row's length must be.
  for (size_t attempt = 0; attempt <= 2 * open.size(); ++attempt) {
    for (int64_t value = std::ranges::any_of(source.nests, is_blind) ? largest_blind_guess
                                                                     : largest_guess;
         value > 0; value /= 2) {
      for (const std::string& name : open) sizes[name] = is_flag(source, name) ? 1 : value;
      if (attempt > 0) sizes[open[(attempt - 1) / 2]] = attempt % 2 == 1 ? 2 : 4 * value;
      if (is_good_guess(source, sizes)) return sizes;
    }
  }
  throw InputError("{}: give its sizes with --size; they are {}", source.scop.files[0].name,
                   join(open));
}

std::optional<Sizes> further_sizes(const Source& source, const Sizes& sizes) {
  constexpr int64_t least_changed = 8;
  for (const bool odd : {true, false}) {
    Sizes other = sizes;
    for (auto& [name, value] : other) {
      if (value >= least_changed) value = odd ? (value * 2 / 3) | 1 : value / 2;
    }
    if (other != sizes && !objection_to(source, other) && has_work(source, other)) return other;
  }
  return std::nullopt;
}

}  // namespace warptune::kernels
