#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warptune {

std::string_view trim(std::string_view text);

/// The trimmed, non-empty parts of `text`.
std::vector<std::string> split(std::string_view text, char separator);

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

std::string replace_all(std::string text, std::string_view from, std::string_view to);

/// `text` with every character that a C identifier cannot hold replaced.
std::string identifier(std::string_view text);

/// A 128-bit hash of `bytes`, in hexadecimal.
std::string hash_hex(std::string_view bytes);

std::string lower_case(std::string text);
std::string upper_case(std::string text);
/// `text` as one word for a shell, quoted if it needs that.
std::string shell_word(const std::string& text);
bool contains(std::string_view text, std::string_view part);

/// `; did you mean 'x'?` for the name in `known` that `name` is most like, if any is close.
std::string suggestion(const std::string& name, const std::vector<std::string>& known);

/// Applies `function` to each item of `range`.
template <typename Range, typename Function>
auto map_to_vector(const Range& range, const Function& function) {
  std::vector<std::decay_t<decltype(function(*std::begin(range)))>> results;
  results.reserve(std::size(range));
  for (const auto& item : range) results.push_back(function(item));
  return results;
}

template <typename Map>
std::vector<std::string> keys_of(const Map& map) {
  return map_to_vector(map, [](const auto& item) { return item.first; });
}

template <typename Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

}  // namespace warptune
