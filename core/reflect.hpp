#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

/// Lists the members that core/serialize.hpp stores, under their own names.
#define WARPTUNE_FIELDS(...)                                    \
  static constexpr std::string_view field_names = #__VA_ARGS__; \
  auto tied_fields() { return std::tie(__VA_ARGS__); }          \
  auto tied_fields() const { return std::tie(__VA_ARGS__); }

/// Declares an enumeration that is stored and shown by name. A trailing underscore, as in
/// `if_`, is not part of the name.
#define WARPTUNE_ENUM(Name, ...)                   \
  enum class Name : unsigned char { __VA_ARGS__ }; \
  constexpr std::string_view enumerator_names(Name) { return #__VA_ARGS__; }

namespace warptune {

/// Splits the text of a macro's arguments into names.
std::vector<std::string> split_names(std::string_view list);

template <typename Enum>
const std::vector<std::string>& names_of() {
  static const std::vector<std::string> names = split_names(enumerator_names(Enum{}));
  return names;
}

template <typename Enum>
const std::string& name_of(Enum value) {
  return names_of<Enum>()[static_cast<size_t>(value)];
}

template <typename Enum>
std::optional<Enum> enum_named(std::string_view name) {
  const auto& names = names_of<Enum>();
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

/// Combines lambdas into one visitor for std::visit.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace warptune
