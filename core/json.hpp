#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace warptune {

/// A JSON document as a plain value, which keeps RapidJSON out of other headers. Strings hold any
/// bytes, and objects keep their order. Asking for the wrong type throws InputError.
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;
  using Data = std::variant<std::monostate, bool, int64_t, double, std::string, Array, Object>;

  static constexpr int max_depth = 1200;

  Json();
  Json(bool value);
  Json(int64_t value);
  template <std::integral Integer>
  Json(Integer value) : Json(static_cast<int64_t>(value)) {}
  Json(double value);
  Json(std::string value);
  Json(const char* value);
  Json(Array value);
  Json(Object value);
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  /// Is offered each object in a member of the document, with the member's name and the object's
  /// line. If it returns true the object is not kept, so that a large file needs little memory.
  using Taker = std::function<bool(const std::string& member, const Json& item, size_t line)>;

  /// Also reads bare `NaN` and `Infinity`.
  static Json parse(std::string_view text, const Taker& take = {});
  std::string compact() const;
  std::string pretty() const;

  const Data& data() const { return data_; }
  bool is_null() const { return data_.index() == 0; }
  template <typename Type>
  bool is() const {
    return std::holds_alternative<Type>(data_);
  }
  bool is_number() const { return is<int64_t>() || is<double>(); }
  bool boolean() const;
  int64_t integer() const;
  double real() const;
  /// A number, also one that is written as a string; else `otherwise`.
  double real_or(double otherwise) const;
  const std::string& string() const;
  const Array& array() const;
  const Object& object() const;

  /// The member called `name`, or null if there is none.
  const Json& operator[](std::string_view name) const;
  /// Appends a member to this object.
  void add(std::string name, Json value);

 private:
  Data data_;
};

}  // namespace warptune
