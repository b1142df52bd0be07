#pragma once

// Small libraries that tests build, to stand for a driver or for a part of the system.

#include "tests/support/harness.hpp"

namespace warptune::test {

/// Builds C `source` into the sandbox's library `name`, and returns its path.
inline std::string plant_library(const Sandbox& box, const std::string& name,
                                 const std::string& source) {
  box.output({"cc", "-shared", "-fPIC", box.write(name + ".c", source), "-o", name,
              "-Wl,-soname," + std::filesystem::path(name).filename().string()});
  std::filesystem::remove(box.path(name + ".c"));
  return box.path(name);
}

/// A library stays loaded, so a test that loads a planted one needs a process that has loaded none.
inline void expect_in_new_process(const std::function<bool()>& holds) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(holds() ? 0 : 1), ::testing::ExitedWithCode(0), "");
}

/// Builds C `source` into a library whose functions replace the system's in commands that start
/// within the result's scope. `REAL(name)` is the function replaced, and `note` adds a line to the
/// sandbox's file `calls`.
inline Setting preload(const Sandbox& box, const std::string& source) {
  const std::string prelude = R"(
    #define _GNU_SOURCE
    #include <dlfcn.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <unistd.h>
    #define REAL(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))
    #define note(format, ...) do { \
      FILE* calls = fopen(SANDBOX "calls", "a"); \
      fprintf(calls, format "\n", __VA_ARGS__); \
      fclose(calls); \
    } while (0)
  )";
  const std::string folder = "#define SANDBOX \"" + box.path("") + "\"\n";
  return {"LD_PRELOAD", plant_library(box, "preload.so", folder + prelude + source)};
}

/// What follows `word` in each noted line that starts with it.
inline Words noted(const Sandbox& box, const std::string& word) {
  Words found;
  for (const std::string& line : split(read_file(box.path("calls")), '\n')) {
    if (line.starts_with(word + " ")) found.push_back(line.substr(word.size() + 1));
  }
  return found;
}

}  // namespace warptune::test
