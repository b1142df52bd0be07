#pragma once

#include "core/files.hpp"
#include "core/text.hpp"

namespace warptune {

/// The command for the host's C compiler, `$CC` or else `cc`, with `arguments`.
inline std::vector<std::string> host_compiler(const std::vector<std::string>& arguments) {
  std::vector<std::string> command = split(environment_variable("CC"), ' ');
  if (command.empty()) command = {"cc"};
  append(command, arguments);
  return command;
}

}  // namespace warptune
