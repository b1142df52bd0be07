#include "core/serialize.hpp"

namespace warptune {

Json value_to_json(const Value& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

Value value_from_json(const Json& json) {
  if (json.is<bool>()) return int64_t{json.boolean()};
  if (json.is<int64_t>()) return json.integer();
  if (json.is<double>()) return json.real();
  return json.string();
}

}  // namespace warptune
