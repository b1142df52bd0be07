#pragma once

// Where the doubles of CUPTI and NVML, and planned faults, attach to the interpreter.

#include <functional>

#include "tests/support/sass/errors.hpp"
#include "tests/support/sass/launch.hpp"
#include "tests/support/sass/machine.hpp"

namespace sass {

struct Hooks {
  /// Runs once, when a program first uses the driver or the runtime.
  std::function<void()> initialise = [] {};
  /// The error that a call of the driver returns instead of doing its work. The second argument is
  /// the name of the kernel that the call launches, if it launches one.
  std::function<Error(std::string_view, std::string_view)> refusal =
      [](std::string_view, std::string_view) { return Error::none; };
  /// Each hears of every launch that has run, with its start and end in modelled microseconds.
  std::vector<std::function<void(const Launch&, double, double)>> observers;
  /// What the driver says of the machine. All devices of one process are the same device.
  int devices = 1;
  int architecture = machine.architecture;
};

inline Hooks& hooks() {
  static Hooks& only = *new Hooks;  // It outlives the program's own destructors.
  return only;
}

}  // namespace sass
