#include "core/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <thread>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

std::atomic<bool> interrupted = false;
std::atomic<bool> share_group = false;

/// True once `pid` has ended. It stays a zombie, so its process group's number is not reused.
bool has_ended(pid_t pid) {
  siginfo_t info = {};
  return waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

int kill_and_reap(pid_t pid) {
  kill(share_group ? pid : -pid, SIGKILL);
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace

void catch_interrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

void keep_children_in_group() { share_group = true; }

void throw_if_interrupted() {
  if (interrupted) throw Interrupted();
}

Child::Child(const std::vector<std::string>& command, const std::vector<int>& descriptors,
             const Surroundings& surroundings) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int target = 0; const int source : descriptors) {
    if (source < 0) {
      posix_spawn_file_actions_addopen(&actions, target++, "/dev/null", O_RDWR, 0);
    } else {
      posix_spawn_file_actions_adddup2(&actions, source, target++);
    }
  }
  if (!surroundings.folder.empty())
    posix_spawn_file_actions_addchdir_np(&actions, surroundings.folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, share_group ? 0 : POSIX_SPAWN_SETPGROUP);
  const auto pointer = [](const std::string& word) { return const_cast<char*>(word.c_str()); };
  std::vector<char*> argv = map_to_vector(command, pointer);
  argv.push_back(nullptr);
  std::vector<char*> variables = map_to_vector(surroundings.variables, pointer);
  for (char** ours = environ; *ours != nullptr; ++ours) {
    const std::string_view name(*ours, std::strcspn(*ours, "=") + 1);
    if (std::ranges::none_of(surroundings.variables,
                             [&](const std::string& v) { return v.starts_with(name); }))
      variables.push_back(*ours);
  }
  variables.push_back(nullptr);
  const int error =
      posix_spawnp(&pid_, argv[0], &actions, &attributes, argv.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw EnvironmentError("cannot run {}: {}", command[0], std::generic_category().message(error));
  }
}

Child::~Child() {
  if (!status_) kill_and_reap(pid_);
}

std::optional<int> Child::wait_until(Deadline deadline) {
  const auto start = Clock::now();
  while (!status_) {
    if (has_ended(pid_)) {
      status_ = kill_and_reap(pid_);
      break;
    }
    throw_if_interrupted();
    if (Clock::now() >= deadline) break;
    std::this_thread::sleep_for(
        std::clamp<Seconds>((Clock::now() - start) / 50, Seconds(2e-4), Seconds(0.02)));
  }
  return status_;
}

std::string describe_exit(int wait_status) {
  if (WIFEXITED(wait_status)) return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
  const char* name = sigabbrev_np(WTERMSIG(wait_status));
  return fmt::format("was killed by SIG{}", name != nullptr ? name : "NAL");
}

Completed run_command(const std::vector<std::string>& command, Seconds limit,
                      const Surroundings& surroundings) {
  const Descriptor out = anonymous_file();
  const Descriptor err = anonymous_file();
  const std::optional<int> status =
      Child(command, {-1, out.get(), err.get()}, surroundings).wait_until(Clock::now() + limit);
  return {status && WIFEXITED(*status) ? WEXITSTATUS(*status) : -1,
          status ? describe_exit(*status) : fmt::format("ran for over {:g} s", limit.count()),
          drain(out), drain(err)};
}

}  // namespace warptune
