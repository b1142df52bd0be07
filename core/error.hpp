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

/// The user asked the process to stop.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace warptune
