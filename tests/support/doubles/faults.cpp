// Reads the fault that a test plans.

#include "core/files.hpp"
#include "core/text.hpp"
#include "tests/support/doubles/doubles.hpp"

namespace doubles {

int fault(std::string_view call, std::string_view subject) {
  static const auto& parts = *new auto(split(environment_variable("CUDA_DOUBLE_FAULT"), ':'));
  const bool strikes =
      parts.size() >= 2 && parts[0] == call && (parts.size() == 2 || contains(subject, parts[2]));
  return strikes ? std::stoi(parts[1]) : 0;
}

}  // namespace doubles
