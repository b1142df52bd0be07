#include "kernels/nest/shielded_run.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "codegen/host/launcher.hpp"
#include "codegen/writer.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune::kernels {
namespace {

namespace fs = std::filesystem;

/// A program that asks for input until it gets some would otherwise print for an hour.
constexpr size_t max_output_bytes = size_t{256} << 20;
constexpr size_t longest_quote = 400;

/// Takes what a child prints, and keeps only the end.
class Output {
 public:
  Output() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("pipe");
    reading_ = Descriptor(ends[0]);
    writing_ = Descriptor(ends[1]);
    fcntl(reading_.get(), F_SETFL, O_NONBLOCK);
  }

  int reading() const { return reading_.get(); }
  int writing() const { return writing_.get(); }
  const std::string& tail() const { return tail_; }

  /// Reads what the pipe holds, and returns how many bytes those were.
  size_t take() {
    std::array<char, 65536> chunk{};
    const auto got =
        static_cast<size_t>(std::max<ssize_t>(0, read(reading(), chunk.data(), chunk.size())));
    tail_.append(chunk.data(), got);
    tail_.erase(0, tail_.size() - std::min(tail_.size(), longest_quote));
    return got;
  }

 private:
  Descriptor reading_;
  Descriptor writing_;
  std::string tail_;
};

std::string wait_for(Child& child, Output& out, Output& err) {
  constexpr int pause_ms = 5;
  const Deadline deadline = Clock::now() + host_run_limit;
  for (size_t printed = 0; printed <= max_output_bytes;) {
    const std::optional<int> status = child.wait_until(Clock::now());
    printed += out.take() + err.take();
    if (status) return describe_exit(*status);
    if (Clock::now() >= deadline) return fmt::format("ran for over {:g} s", host_run_limit.count());
    std::array<pollfd, 2> pipes = {{{out.reading(), POLLIN, 0}, {err.reading(), POLLIN, 0}}};
    poll(pipes.data(), pipes.size(), pause_ms);
  }
  return fmt::format("printed over {} MiB, with no input to read,", max_output_bytes >> 20);
}

/// A file's contents or a folder's names, hashed; empty if nothing is there.
std::string state_of(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return hash_of_file(path);
  std::set<std::string> names;
  for (const fs::path& entry : fs::directory_iterator(path, error)) names.insert(entry.filename());
  return hash_hex(join(std::vector(names.begin(), names.end()), "/"));
}

/// Each path once, after its state and a colon, and ended by a zero byte.
std::string with_states(const std::set<std::string>& paths) {
  std::string text;
  for (const std::string& path : paths) text += state_of(path) + ":" + path + '\0';
  return text;
}

}  // namespace

ShieldedRun run_shielded(const std::vector<File>& files, const fs::path& results) {
  const TemporaryFolder copies;
  const auto define = [](const char* name, const fs::path& folder) {
    return fmt::format("#define {} {}\n", name,
                       codegen::string_literal(fs::canonical(folder).string()));
  };
  const HostProgram shield(
      {{"shield.c", define("WT_SHIELD", copies.path()) + define("WT_FOLDER", results) +
                        codegen::runtime_text("shield.inc")}},
      {"-shared", "-fPIC", "-O0"}, {"-ldl"});
  if (!shield.failure().empty())
    throw InputError("the program cannot be shielded: {}", shield.failure());
  // It is linked as well as preloaded, since the loader only warns if it cannot preload.
  const HostProgram program(files, {"-Wl,--no-as-needed", shield.path()});
  if (!program.failure().empty()) {
    throw InputError("the program cannot be built (name its other sources with --with): {}",
                     program.failure());
  }
  Output out;
  Output err;
  ShieldedRun run;
  {
    const std::string preload = shield.path() + " " + environment_variable("LD_PRELOAD");
    Child child({program.path()}, {-1, out.writing(), err.writing()},
                {"", {"LD_PRELOAD=" + preload}});
    run.ending = wait_for(child, out, err);
  }
  run.last_words = trim(err.tail());
  const std::vector<std::string> paths =
      split(fs::exists(copies / "read") ? read_file(copies / "read") : "", '\0');
  run.files_read = with_states({paths.begin(), paths.end()});
  return run;
}

bool are_unchanged(std::string_view files_read) {
  std::set<std::string> paths;
  for (const std::string& entry : split(files_read, '\0'))
    paths.insert(entry.substr(entry.find(':') + 1));
  return with_states(paths) == files_read;
}

}  // namespace warptune::kernels
