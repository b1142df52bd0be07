#pragma once

#include "tests/support/harness.hpp"

namespace warptune::test {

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
  box.output({"cc", "-shared", "-fPIC", "-DSANDBOX=\"" + box.path("") + "\"",
              box.write("preload.c", prelude + source), "-o", "preload.so"});
  return {"LD_PRELOAD", box.path("preload.so")};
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
