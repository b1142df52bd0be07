#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/process.hpp"
#include "core/reflect.hpp"
#include "core/text.hpp"

namespace warptune::test {

using Words = std::vector<std::string>;
using ::testing::HasSubstr;

/// Where kernels run: on PoCL, on Oclgrind with its race check, on lavapipe, or as CUDA's machine
/// code on the interpreter.
WARPTUNE_ENUM(Stage, pocl, oclgrind, lavapipe, sass)

/// Sets an environment variable until the end of the scope.
class Setting {
 public:
  Setting(std::string name, const std::string& value);
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting();

 private:
  std::string name_;
  std::optional<std::string> before_;
};

/// Makes workers that start within the scope use `stage`.
class OnStage {
 public:
  explicit OnStage(Stage stage);
  std::string device() const;
  /// What the interpreter has said of each fault that it found, a line for each.
  std::string faults() const;

 private:
  Stage stage_;
  TemporaryFolder scratch_;
  std::deque<Setting> settings_;
};

/// Within the scope, on the interpreter, NVRTC crashes on any source that contains `text`.
class CrashingNvrtc {
 public:
  explicit CrashingNvrtc(const std::string& text);

 private:
  Setting toolkit_;
  Setting fault_;
};

/// A folder of its own, with a database and a cache, in which to run commands as a user would.
class Sandbox {
 public:
  Sandbox();
  std::string path(std::string_view name) const { return folder_ / name; }
  std::string write(std::string_view name, std::string_view text) const;

  Completed run(const Words& command) const;
  Completed warptune(const Words& arguments) const;
  /// Runs with `--json`. Throws unless the command exits with `status`.
  Json json(Words arguments, int status = 0) const;
  /// Expects the command to print nothing, and to exit with `status` and `cause`.
  void expect_refusal(const Words& arguments, int status, const std::string& cause) const;
  /// What a command that must succeed prints.
  std::string output(const Words& command) const;
  /// The rows that a query of the database gives, with columns between `|`.
  Words query(const std::string& sql) const;

  /// Builds a C program as it is, and returns what it prints.
  std::string run_original(const std::string& file, const Words& flags = {}) const;
  /// Emits a C program for "opencl", "cuda", "glsl" or "c", builds it and runs it.
  Completed run_emitted(const std::string& file, const std::string& target,
                        const Words& options = {}) const;
  /// Expects `variants` configs of `target` to pass on `stage`.
  void expect_correct(Stage stage, const std::string& target, int variants,
                      const Words& options = {}) const;

 private:
  TemporaryFolder folder_;
  Setting database_;
  Setting cache_;
  Setting locks_;
};

Words operator+(Words a, const Words& b);
std::string source_path(std::string_view relative);
std::string built_path(std::string_view name);
/// The start of a command that runs a program on the interpreter, with these options of its `run`.
Words interpreted(const Words& options = {});
/// The C files of a folder of the source tree, by stem.
Words stems_in(std::string_view folder);

/// `usual`, or the value of WARPTUNE_TEST_RUNS, for a longer run of a seeded test.
int test_runs(int usual);

}  // namespace warptune::test
