#pragma once

// Turns plain data into JSON and back: for worker messages, database columns and .scop files.

#include <array>
#include <map>
#include <optional>

#include "core/error.hpp"
#include "core/expr.hpp"
#include "core/json.hpp"
#include "core/reflect.hpp"

namespace warptune {
namespace detail {

template <typename T, template <typename...> typename Template>
constexpr bool is_a = false;
template <template <typename...> typename Template, typename... Args>
constexpr bool is_a<Template<Args...>, Template> = true;

template <typename T>
const std::vector<std::string>& field_names() {
  static const std::vector<std::string> names = split_names(T::field_names);
  return names;
}

template <typename T>
bool is_empty(const T& value) {
  if constexpr (requires { value.empty(); }) return value.empty();
  return false;
}

}  // namespace detail

Json value_to_json(const Value& value);
Value value_from_json(const Json& json);

template <typename T>
Json to_json(const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return name_of(value);
  } else if constexpr (std::is_same_v<T, Value>) {
    return value_to_json(value);
  } else if constexpr (std::is_same_v<T, Expr>) {
    return value.text();
  } else if constexpr (detail::is_a<T, std::optional>) {
    return value ? to_json(*value) : Json();
  } else if constexpr (detail::is_a<T, std::variant>) {
    return Json::Array{value.index(), std::visit([](const auto& v) { return to_json(v); }, value)};
  } else if constexpr (detail::is_a<T, std::map>) {
    Json members = Json::Object{};
    for (const auto& [name, item] : value) members.add(name, to_json(item));
    return members;
  } else if constexpr (requires { value.tied_fields(); }) {
    Json members = Json::Object{};
    auto name = detail::field_names<T>().begin();
    const auto store = [&](const auto& field) {
      if (!detail::is_empty(field)) members.add(*name, to_json(field));
      ++name;
    };
    std::apply([&](const auto&... fields) { (store(fields), ...); }, value.tied_fields());
    return members;
  } else {
    Json::Array items;
    items.reserve(value.size());
    for (const auto& item : value) items.push_back(to_json(item));
    return items;
  }
}

template <typename T>
T from_json(const Json& json);

namespace detail {

template <typename Variant, size_t index = 0>
Variant variant_from_json(const Json::Array& pair) {
  if constexpr (index == std::variant_size_v<Variant>) {
    throw InputError("unknown alternative");
  } else {
    if (pair.at(0).integer() != index) return variant_from_json<Variant, index + 1>(pair);
    return from_json<std::variant_alternative_t<index, Variant>>(pair.at(1));
  }
}

}  // namespace detail

/// A member that is absent keeps its default.
template <typename T>
T from_json(const Json& json) {
  T value{};
  if constexpr (std::is_same_v<T, bool>) {
    value = json.boolean();
  } else if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(json.integer());
  } else if constexpr (std::is_floating_point_v<T>) {
    value = json.real();
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = json.string();
  } else if constexpr (std::is_enum_v<T>) {
    const std::optional<T> named = enum_named<T>(json.string());
    if (!named) throw InputError("unknown name '{}'", json.string());
    value = *named;
  } else if constexpr (std::is_same_v<T, Value>) {
    value = value_from_json(json);
  } else if constexpr (std::is_same_v<T, Expr>) {
    value = Expr::parse(json.string());
  } else if constexpr (detail::is_a<T, std::optional>) {
    if (!json.is_null()) value = from_json<typename T::value_type>(json);
  } else if constexpr (detail::is_a<T, std::variant>) {
    value = detail::variant_from_json<T>(json.array());
  } else if constexpr (detail::is_a<T, std::map>) {
    for (const auto& [name, item] : json.object()) {
      value.emplace(name, from_json<typename T::mapped_type>(item));
    }
  } else if constexpr (requires { value.tied_fields(); }) {
    auto name = detail::field_names<T>().begin();
    const auto load = [&]<typename Field>(Field& field) {
      const Json& member = json[*name++];
      if (!member.is_null()) field = from_json<Field>(member);
    };
    std::apply([&](auto&... fields) { (load(fields), ...); }, value.tied_fields());
  } else {
    const Json::Array& items = json.array();
    if constexpr (detail::is_a<T, std::vector>) value.resize(items.size());
    if (value.size() != items.size()) throw InputError("expected {} items", value.size());
    for (size_t i = 0; i < items.size(); ++i)
      value[i] = from_json<typename T::value_type>(items[i]);
  }
  return value;
}

template <typename T>
std::string encode(const T& value) {
  return to_json(value).compact();
}

template <typename T>
T decode(std::string_view text) {
  return from_json<T>(Json::parse(text));
}

}  // namespace warptune
