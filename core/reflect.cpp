#include "core/reflect.hpp"

#include "core/text.hpp"

namespace warptune {

std::vector<std::string> split_names(std::string_view list) {
  std::vector<std::string> names = split(list, ',');
  for (std::string& name : names) {
    if (name.ends_with('_')) name.pop_back();
  }
  return names;
}

}  // namespace warptune
