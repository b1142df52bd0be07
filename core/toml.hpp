#pragma once

#include <set>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/value.hpp"

namespace warptune {

/// A node of a TOML file, which knows where it was written. Asking for the wrong type throws
/// InputError with that place.
struct Toml {
  enum class Kind : unsigned char { absent, scalar, array, table };

  static constexpr size_t max_bytes = size_t{16} << 20;
  static Toml read(const std::string& path);

  Kind kind = Kind::absent;
  /// Its key; for an array's item, the array's.
  std::string name;
  /// Such as `conv.toml:12`.
  std::string place;
  Json scalar;
  /// In the file's order.
  std::vector<Toml> children;

  explicit operator bool() const { return kind != Kind::absent; }

  /// The member `key` of a table, which may be absent.
  const Toml& operator[](std::string_view key) const;
  /// A table's members; none if it is absent.
  const std::vector<Toml>& members() const;
  /// An array's items; anything else stands for an array of just itself.
  std::vector<Toml> items() const;

  /// Throws for any other key of a table, naming the nearest of these.
  void allow_only(const std::vector<std::string>& keys) const;
  const Toml& require(std::string_view key) const;

  std::string string() const;
  int64_t integer() const;
  double real() const;
  bool boolean() const;
  Value value() const;
  /// One of `choices`; the first if it is absent.
  std::string choice(const std::vector<std::string>& choices) const;

  /// Without comments or layout.
  Json json() const;

  template <typename... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    throw InputError("{}: {}", place, fmt::format(format, std::forward<Args>(args)...));
  }
};

}  // namespace warptune
