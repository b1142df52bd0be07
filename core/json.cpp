#include "core/json.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/expr.hpp"
#include "core/reflect.hpp"
#include "core/value.hpp"

namespace warptune {
namespace {

/// Builds values from the reader's events. Names and values of open containers wait on one stack.
// NOLINTBEGIN(readability-identifier-naming): RapidJSON calls these.
struct Builder : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
  using Size = rapidjson::SizeType;

  bool push(Json value) {
    stack.push_back(std::move(value));
    return true;
  }

  /// An item of a collection that `take` wants is handed over, and leaves null behind.
  bool push_object(Json value) {
    return push(depth == 2 && take && take(collection, value, line_of_item) ? Json()
                                                                            : std::move(value));
  }

  size_t line_at(size_t offset) {
    line += std::ranges::count(text.substr(counted, offset - counted), '\n');
    counted = offset;
    return line;
  }

  Json::Array pop(size_t count) {
    --depth;
    const auto first = stack.end() - static_cast<ptrdiff_t>(count);
    Json::Array items(std::make_move_iterator(first), std::make_move_iterator(stack.end()));
    stack.erase(first, stack.end());
    return items;
  }

  bool Null() { return push({}); }
  bool Bool(bool value) { return push(value); }
  bool Int(int value) { return push(value); }
  bool Uint(unsigned value) { return push(value); }
  bool Int64(int64_t value) { return push(value); }
  bool Uint64(uint64_t value) {
    return value > INT64_MAX ? push(static_cast<double>(value)) : push(value);
  }
  bool Double(double value) { return push(value); }
  bool String(const char* text, Size length, bool /*copy*/) {
    return push(std::string(text, length));
  }
  bool StartObject() { return StartArray(); }
  bool EndArray(Size count) { return push(pop(count)); }

  bool StartArray() {
    if (take && depth == 1 && !stack.empty()) {
      const auto* name = std::get_if<std::string>(&stack.back().data());
      collection = name != nullptr ? *name : "";
    }
    if (take && depth == 2) line_of_item = line_at(stream.Tell());
    if (++depth > Json::max_depth) throw InputError("JSON is nested over {} deep", Json::max_depth);
    return true;
  }

  bool EndObject(Size count) {
    Json::Array items = pop(size_t{2} * count);
    Json::Object members;
    members.reserve(count);
    for (size_t i = 0; i < items.size(); i += 2)
      members.emplace_back(items[i].string(), std::move(items[i + 1]));
    return push_object(std::move(members));
  }

  std::string_view text;
  const rapidjson::MemoryStream& stream;
  const Json::Taker& take;
  Json::Array stack;
  int depth = 0;
  std::string collection;
  size_t counted = 0;
  size_t line = 1;
  size_t line_of_item = 0;
};
// NOLINTEND(readability-identifier-naming)

template <typename Writer>
void write(const Json& json, Writer& writer) {
  const auto write_text = [&](const std::string& text) {
    writer.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
  };
  std::visit(
      Overloaded{[&](std::monostate) { writer.Null(); }, [&](bool value) { writer.Bool(value); },
                 [&](int64_t value) { writer.Int64(value); },
                 [&](double value) { std::isfinite(value) ? writer.Double(value) : writer.Null(); },
                 write_text,
                 [&](const Json::Array& items) {
                   writer.StartArray();
                   for (const Json& item : items) write(item, writer);
                   writer.EndArray();
                 },
                 [&](const Json::Object& members) {
                   writer.StartObject();
                   for (const auto& [name, value] : members) {
                     write_text(name);
                     write(value, writer);
                   }
                   writer.EndObject();
                 }},
      json.data());
}

template <typename Writer>
std::string serialise(const Json& json) {
  rapidjson::StringBuffer buffer;
  Writer writer(buffer);
  write(json, writer);
  return {buffer.GetString(), buffer.GetSize()};
}

template <typename Type>
const Type& expect(const Json::Data& data, std::string_view what) {
  const Type* value = std::get_if<Type>(&data);
  if (value == nullptr) throw InputError("expected {}", what);
  return *value;
}

}  // namespace

Json::Json() = default;
Json::Json(bool value) : data_(value) {}
Json::Json(int64_t value) : data_(value) {}
Json::Json(double value) : data_(value) {}
Json::Json(std::string value) : data_(std::move(value)) {}
Json::Json(const char* value) : data_(std::string(value)) {}
Json::Json(Array value) : data_(std::move(value)) {}
Json::Json(Object value) : data_(std::move(value)) {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

Json Json::parse(std::string_view text, const Taker& take) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  Builder builder{{}, text, stream, take};
  const rapidjson::ParseResult result =
      rapidjson::Reader().Parse < rapidjson::kParseFullPrecisionFlag |
      rapidjson::kParseNanAndInfFlag > (stream, builder);
  if (result.IsError()) {
    throw InputError("line {}: invalid JSON: {}",
                     1 + std::ranges::count(text.substr(0, result.Offset()), '\n'),
                     rapidjson::GetParseError_En(result.Code()));
  }
  return std::move(builder.stack.at(0));
}

std::string Json::compact() const {
  return serialise<rapidjson::Writer<rapidjson::StringBuffer>>(*this);
}

std::string Json::pretty() const {
  return serialise<rapidjson::PrettyWriter<rapidjson::StringBuffer>>(*this);
}

bool Json::boolean() const { return expect<bool>(data_, "true or false"); }
int64_t Json::integer() const { return expect<int64_t>(data_, "an integer"); }
double Json::real_or(double otherwise) const {
  if (!is<std::string>()) return is_number() ? real() : otherwise;
  const Value value = parse_value(string());
  return std::holds_alternative<std::string>(value) ? otherwise : real_of(value);
}

const std::string& Json::string() const { return expect<std::string>(data_, "a string"); }
const Json::Array& Json::array() const { return expect<Array>(data_, "an array"); }
const Json::Object& Json::object() const { return expect<Object>(data_, "an object"); }

double Json::real() const {
  if (const auto* whole = std::get_if<int64_t>(&data_)) return static_cast<double>(*whole);
  return expect<double>(data_, "a number");
}

const Json& Json::operator[](std::string_view name) const {
  static const Json missing;
  for (const auto& [key, value] : object()) {
    if (key == name) return value;
  }
  return missing;
}

void Json::add(std::string name, Json value) {
  std::get<Object>(data_).emplace_back(std::move(name), std::move(value));
}

}  // namespace warptune
