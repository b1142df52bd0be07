#include "core/json.hpp"

#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/reflect.hpp"

namespace warptune {
namespace {

std::string text_of(const rapidjson::Value& value) {
  return {value.GetString(), value.GetStringLength()};
}

Json convert(const rapidjson::Value& value, int depth) {
  if (depth > Json::max_depth) throw InputError("JSON is nested over {} deep", Json::max_depth);
  if (value.IsBool()) return value.GetBool();
  if (value.IsInt64()) return value.GetInt64();
  if (value.IsNumber()) return value.GetDouble();
  if (value.IsString()) return text_of(value);
  if (value.IsArray()) {
    Json::Array items;
    items.reserve(value.Size());
    for (const auto& item : value.GetArray()) items.push_back(convert(item, depth + 1));
    return items;
  }
  if (!value.IsObject()) return {};
  Json::Object members;
  members.reserve(value.MemberCount());
  for (const auto& member : value.GetObject()) {
    members.emplace_back(text_of(member.name), convert(member.value, depth + 1));
  }
  return members;
}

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

Json Json::parse(std::string_view text) {
  rapidjson::Document document;
  document.Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseFullPrecisionFlag>(text.data(),
                                                                                      text.size());
  if (document.HasParseError()) {
    const std::string_view before = text.substr(0, document.GetErrorOffset());
    throw InputError("line {}: invalid JSON: {}", 1 + std::ranges::count(before, '\n'),
                     rapidjson::GetParseError_En(document.GetParseError()));
  }
  return convert(document, 0);
}

std::string Json::compact() const {
  return serialise<rapidjson::Writer<rapidjson::StringBuffer>>(*this);
}

std::string Json::pretty() const {
  return serialise<rapidjson::PrettyWriter<rapidjson::StringBuffer>>(*this);
}

bool Json::boolean() const { return expect<bool>(data_, "true or false"); }
int64_t Json::integer() const { return expect<int64_t>(data_, "an integer"); }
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
