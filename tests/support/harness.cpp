#include "tests/support/harness.hpp"

#include <SQLiteCpp/SQLiteCpp.h>

#include <algorithm>

namespace warptune::test {
namespace {

namespace fs = std::filesystem;

constexpr Seconds command_limit{3000};

/// Every test uses the Toolkit that was laid out for the tests, whatever else is installed.
const Setting toolkit("CUDA_HOME", CUDA_FOLDER "/toolkit");
const Setting tools("PATH", CUDA_FOLDER "/toolkit/bin:" CUDA_FOLDER "/disassemblers:" +
                                environment_variable("PATH"));
/// An emitted program that ran its original loops after a failure would hide a broken kernel.
const Setting offload("WARPTUNE_OFFLOAD", "always");

Words files_in(const fs::path& folder, std::string_view extension) {
  Words files;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (path.extension() == extension) files.push_back(path);
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

Setting::Setting(std::string name, const std::string& value) : name_(std::move(name)) {
  if (const char* old = std::getenv(name_.c_str())) before_ = old;
  setenv(name_.c_str(), value.c_str(), 1);
}

Setting::~Setting() {
  before_ ? setenv(name_.c_str(), before_->c_str(), 1) : unsetenv(name_.c_str());
}

OnStage::OnStage(Stage stage) : stage_(stage) {
  if (stage == Stage::pocl) settings_.emplace_back("OCL_ICD_VENDORS", "pocl.icd");
  if (stage == Stage::oclgrind) {
    settings_.emplace_back("OCL_ICD_VENDORS", OCLGRIND_LIBRARY);
    settings_.emplace_back("OCLGRIND_DATA_RACES", "1");
    settings_.emplace_back("OCLGRIND_MAX_ERRORS", "3");
    settings_.emplace_back("OCLGRIND_NUM_THREADS", "1");
  }
  if (stage == Stage::lavapipe) settings_.emplace_back("VK_LOADER_DRIVERS_SELECT", "lvp*");
  if (stage == Stage::sass) {
    // The back end looks in CUDA_HOME first, which has the doubles, and then finds the real NVRTC.
    settings_.emplace_back("CUDA_HOME", STAND_IN_FOLDER);
    settings_.emplace_back("CUDA_PATH", CUDA_FOLDER "/toolkit");
    settings_.emplace_back("NVCC_APPEND_FLAGS", "-cudart shared");
    settings_.emplace_back("SASS_MACHINE", "small");
    settings_.emplace_back("SASS_SCRATCH", scratch_.path());
    settings_.emplace_back("LD_LIBRARY_PATH", STAND_IN_FOLDER "/lib");
  }
}

std::string OnStage::device() const {
  if (stage_ == Stage::sass) return "cuda";
  return stage_ == Stage::lavapipe ? "vulkan" : "opencl";
}

std::string OnStage::faults() const {
  std::string messages;
  if (!fs::exists(scratch_ / "journal")) return messages;
  for (const std::string& line : split(read_file(scratch_ / "journal"), '\n')) {
    if (line.starts_with(R"({"fault":)")) messages += Json::parse(line)["fault"].string() + "\n";
  }
  return messages;
}

CrashingNvrtc::CrashingNvrtc(const std::string& text)
    : toolkit_("CUDA_HOME", STAND_IN_FOLDER "/crashing"),
      fault_("CUDA_DOUBLE_FAULT", "compiler_crash:1:" + text) {}

Sandbox::Sandbox()
    : database_("WARPTUNE_DB", path("test.db")),
      cache_("XDG_CACHE_HOME", path("cache")),
      locks_("WARPTUNE_LOCKS", folder_.path()) {}

std::string Sandbox::write(std::string_view name, std::string_view text) const {
  write_file(path(name), text);
  return path(name);
}

Completed Sandbox::run(const Words& command) const {
  return run_command(Words{"env", "-C", folder_.path()} + command, command_limit);
}

Completed Sandbox::warptune(const Words& arguments) const {
  return run(Words{built_path("warptune")} + arguments);
}

Json Sandbox::json(Words arguments, int status) const {
  const Completed done = warptune(std::move(arguments) + Words{"--json"});
  if (done.status != status)
    throw std::runtime_error("warptune " + done.ending + "\n" + done.out + done.err);
  return Json::parse(done.out);
}

void Sandbox::expect_refusal(const Words& arguments, int status, const std::string& cause) const {
  const Completed done = warptune(arguments);
  EXPECT_EQ(done.status, status) << join(arguments, " ") << "\n" << done.err;
  EXPECT_THAT(done.err, HasSubstr(cause));
  EXPECT_EQ(done.out, "");
}

std::string Sandbox::output(const Words& command) const {
  const Completed done = run(command);
  if (done.status != 0)
    throw std::runtime_error(join(command, " ") + " " + done.ending + "\n" + done.out + done.err);
  return done.out;
}

Words Sandbox::query(const std::string& sql) const {
  SQLite::Database database(path("test.db"), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, 10'000);
  SQLite::Statement statement(database, sql);
  Words rows;
  while (statement.executeStep()) {
    Words columns;
    for (int i = 0; i < statement.getColumnCount(); ++i)
      columns.push_back(statement.getColumn(i).getString());
    rows.push_back(join(columns, "|"));
  }
  return rows;
}

std::string Sandbox::run_original(const std::string& file, const Words& flags) const {
  output(Words{"cc", "-w", "-ffp-contract=off", file, "-o", "original"} + flags + Words{"-lm"});
  return output({"./original"});
}

Completed Sandbox::run_emitted(const std::string& file, const std::string& target,
                               const Words& options) const {
  const fs::path folder = path("emitted-" + target);
  fs::remove_all(folder);
  output(Words{built_path("warptune"), "emit", file, "--target", target, "-o", folder} + options);
  // The sanitizer sees a transfer that leaves the user's arrays.
  Words command =
      Words{"cc", "-Wall",  "-Werror", "-Wno-unknown-pragmas", "-Wno-unused", "-fsanitize=address",
            "-o", "emitted"} +
      files_in(folder, ".c");
  if (target == "cuda") {
    output({"nvcc", "-arch=sm_90", "-c", files_in(folder, ".cu").at(0), "-o", "kernels.o"});
    command =
        command + Words{"kernels.o", "-L" STAND_IN_FOLDER "/lib", "-l:libcudart.so.13", "-lstdc++"};
  }
  output(command + Words{"-fopenmp", "-lOpenCL", "-lvulkan", "-lm"});
  const OnStage stage(target == "cuda" ? Stage::sass : Stage::pocl);
  Completed done =
      run({"WARPTUNE_VERBOSE=1", "ASAN_OPTIONS=detect_leaks=0:use_sigaltstack=0", "./emitted"});
  done.err += stage.faults();
  return done;
}

void Sandbox::expect_correct(Stage stage, const std::string& target, int variants,
                             const Words& options) const {
  const OnStage on(stage);
  const Completed done = warptune(
      Words{"check", target, "--device", on.device(), "--variants", std::to_string(variants)} +
      options);
  EXPECT_EQ(done.status, 0) << name_of(stage) << ": " << target << " " << join(options, " ") << "\n"
                            << done.out << done.err << on.faults();
  EXPECT_THAT(done.out, HasSubstr(" passed, 0 failed"));
}

Words operator+(Words a, const Words& b) {
  append(a, b);
  return a;
}

std::string source_path(std::string_view relative) { return fs::path(SOURCE_FOLDER) / relative; }
std::string built_path(std::string_view name) { return helper_path(name); }

Words interpreted(const Words& options) {
  return Words{source_path("tests/support/sass/run"), "--build", BUILD_FOLDER} + options +
         Words{"--"};
}

Words stems_in(std::string_view folder) {
  return map_to_vector(files_in(source_path(folder), ".c"),
                       [](const std::string& file) { return fs::path(file).stem().string(); });
}

int test_runs(int usual) {
  const char* runs = std::getenv("WARPTUNE_TEST_RUNS");
  return runs == nullptr ? usual : std::stoi(runs);
}

}  // namespace warptune::test
