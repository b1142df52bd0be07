#pragma once

#include <fmt/core.h>

#include <stdexcept>

namespace warptune {

/// Bad usage or input: exit status 2. The message names the place, the cause and the remedy.
class InputError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The machine lacks something, such as a device, a library or disk space: exit status 3.
class EnvironmentError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit EnvironmentError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A problem is more than the device or the host can hold.
class TooLarge : public EnvironmentError {
 public:
  using EnvironmentError::EnvironmentError;
};

/// The result of `work`, whose InputErrors get `place` in front.
template <typename Work>
auto at_place(std::string_view place, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    if (place.empty()) throw;
    throw InputError("{}: {}", place, error.what());
  }
}

/// The user asked the process to stop.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace warptune
