#include "core/text.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace warptune {

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t begin = 0; begin <= text.size();) {
    const size_t end = std::min(text.find(separator, begin), text.size());
    const std::string_view part = trim(text.substr(begin, end - begin));
    if (!part.empty()) parts.emplace_back(part);
    begin = end + 1;
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string identifier(std::string_view text) {
  std::string name;
  for (const unsigned char c : text) name += std::isalnum(c) != 0 ? static_cast<char>(c) : '_';
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0) name.insert(0, "x");
  return name;
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::string upper_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return text;
}

std::string shell_word(const std::string& text) {
  const bool plain = !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || contains("_-+=.,/:@", std::string(1, static_cast<char>(c)));
  });
  return plain ? text : "'" + replace_all(text, "'", "'\\''") + "'";
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string suggestion(const std::string& name, const std::vector<std::string>& known) {
  constexpr size_t longest_name = 200;
  const auto edits = [typed = lower_case(name.substr(0, longest_name))](const std::string& other) {
    std::vector<size_t> row(typed.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char c : lower_case(other.substr(0, longest_name))) {
      size_t diagonal = row[0]++;
      for (size_t i = 1; i < row.size(); ++i) {
        diagonal = std::exchange(
            row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (c == typed[i - 1] ? 0 : 1)}));
      }
    }
    return row.back();
  };
  const auto nearest = std::ranges::min_element(known, {}, edits);
  if (nearest == known.end() || edits(*nearest) > (name.size() + 2) / 3) return "";
  return fmt::format("; did you mean '{}'?", *nearest);
}

std::string hash_hex(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace warptune
