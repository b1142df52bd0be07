#include "core/serialize.hpp"

namespace warptune {

Json value_to_json(const Value& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

Value value_from_json(const Json& json) {
  if (std::holds_alternative<int64_t>(json.data())) return json.integer();
  if (std::holds_alternative<double>(json.data())) return json.real();
  return json.string();
}

}  // namespace warptune
