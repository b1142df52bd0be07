#include "core/trial.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace warptune {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::string Conditions::disturbance() const {
  if (other_processes > 0) return "another process is using the GPU";
  // A busy kernel meets the power cap in production too.
  std::vector<std::string> causes = throttled;
  std::erase(causes, "power_cap");
  return causes.empty() ? "" : "the GPU is throttled: " + join(causes);
}

std::string cause_in(const std::string& log) {
  constexpr size_t longest = 200;
  const std::vector<std::string> lines = split(log, '\n');
  const auto error = std::ranges::find_if(lines, [](const std::string& line) {
    return contains(line, "error:") || contains(line, "error #");
  });
  std::string cause = error != lines.end() ? *error : lines.empty() ? "" : lines[0];
  // Some compilers name a temporary file, which is another each time.
  if (const size_t path = cause.find(": /");
      path != std::string::npos && contains(cause, "tempfile"))
    cause.erase(path + 2, cause.find(' ', path + 2) - path - 1);
  return cause.substr(0, longest);
}

std::string without_numbers(const std::string& cause) {
  std::string result;
  for (const std::string& word : split(cause, ' ')) {
    if (word.find_first_of("0123456789") == std::string::npos) result += word + " ";
  }
  return result;
}

}  // namespace warptune
