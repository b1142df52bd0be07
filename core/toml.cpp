#include "core/toml.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "core/files.hpp"
#include "core/serialize.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

constexpr int most_depth = 32;
/// The parser recurses over each part of a dotted key.
constexpr ptrdiff_t most_dots_in_key = 1000;

Toml convert(const toml::node& node, std::string_view name, const std::string& path, int depth) {
  Toml result{Toml::Kind::scalar, std::string(name),
              fmt::format("{}:{}", path, node.source().begin.line)};
  if (depth > most_depth) result.fail("is nested over {} deep", most_depth);
  if (const toml::table* table = node.as_table()) {
    result.kind = Toml::Kind::table;
    std::vector<std::pair<const toml::key*, const toml::node*>> members;
    for (const auto& [key, member] : *table) members.emplace_back(&key, &member);
    std::ranges::sort(members, [](const auto& a, const auto& b) {
      return a.first->source().begin < b.first->source().begin;
    });
    for (const auto& [key, member] : members)
      result.children.push_back(convert(*member, key->str(), path, depth + 1));
  } else if (const toml::array* array = node.as_array()) {
    result.kind = Toml::Kind::array;
    for (const toml::node& item : *array)
      result.children.push_back(convert(item, name, path, depth + 1));
  } else if (node.is_string()) {
    result.scalar = node.as_string()->get();
  } else if (node.is_integer()) {
    result.scalar = node.as_integer()->get();
  } else if (node.is_floating_point()) {
    result.scalar = node.as_floating_point()->get();
    if (!std::isfinite(result.scalar.real())) result.fail("'{}' must be a finite number", name);
  } else if (node.is_boolean()) {
    result.scalar = node.as_boolean()->get();
  } else {
    std::ostringstream text;
    node.visit([&](const auto& moment) { text << moment; });
    result.scalar = text.str();
  }
  return result;
}

}  // namespace

Toml Toml::read(const std::string& path) {
  const std::string text =
      replace_all(replace_all(read_text(path, max_bytes), "\r\n", "\n"), "\r", "\n");
  for (const std::string& line : split(text, '\n')) {
    for (const std::string& part : split(line, ',')) {
      if (std::ranges::count(part, '.') > most_dots_in_key)
        throw InputError("{}: a key is nested over {} deep", path, most_depth);
    }
  }
  try {
    Toml root = convert(toml::parse(text), "", path, 0);
    root.place = path;
    return root;
  } catch (const toml::parse_error& error) {
    throw InputError("{}:{}: {}", path, error.source().begin.line, error.description());
  }
}

const std::vector<Toml>& Toml::members() const {
  if (kind != Kind::table && kind != Kind::absent) fail("'{}' must be a table", name);
  return children;
}

const Toml& Toml::operator[](std::string_view key) const {
  static const Toml absent;
  const auto found = std::ranges::find(members(), key, &Toml::name);
  return found == children.end() ? absent : *found;
}

std::vector<Toml> Toml::items() const {
  return kind == Kind::array || kind == Kind::absent ? children : std::vector{*this};
}

void Toml::allow_only(const std::vector<std::string>& keys) const {
  for (const Toml& member : members()) {
    if (std::ranges::count(keys, member.name) > 0) continue;
    const std::string nearest = suggestion(member.name, keys);
    member.fail("unknown key '{}'{}{}", member.name, name.empty() ? "" : " in '" + name + "'",
                nearest.empty() ? "; the keys are " + join(keys) : nearest);
  }
}

const Toml& Toml::require(std::string_view key) const {
  if (!(*this)[key]) fail("'{}' is missing{}", key, name.empty() ? "" : " from '" + name + "'");
  return (*this)[key];
}

std::string Toml::string() const {
  if (!scalar.is<std::string>()) fail("'{}' must be a string", name);
  return scalar.string();
}

int64_t Toml::integer() const {
  if (scalar.is<double>() && std::abs(scalar.real()) < 0x1p53 &&
      std::floor(scalar.real()) == scalar.real())
    return std::llround(scalar.real());
  if (!scalar.is<int64_t>()) fail("'{}' must be a whole number", name);
  return scalar.integer();
}

double Toml::real() const {
  if (!scalar.is_number()) fail("'{}' must be a number", name);
  return scalar.real();
}

bool Toml::boolean() const {
  if (!scalar.is<bool>()) fail("'{}' must be true or false", name);
  return scalar.boolean();
}

Value Toml::value() const {
  if (kind != Kind::scalar) fail("'{}' must be a number, a string, true or false", name);
  return value_from_json(scalar);
}

std::string Toml::choice(const std::vector<std::string>& choices) const {
  std::string chosen = *this ? lower_case(string()) : choices.at(0);
  if (std::ranges::count(choices, chosen) == 0)
    fail("'{}' is '{}', but must be one of {}", name, string(), join(choices));
  return chosen;
}

Json Toml::json() const {
  if (kind == Kind::array) return map_to_vector(children, std::mem_fn(&Toml::json));
  if (kind != Kind::table) return scalar;
  return map_to_vector(children,
                       [](const Toml& member) { return std::pair(member.name, member.json()); });
}

}  // namespace warptune
