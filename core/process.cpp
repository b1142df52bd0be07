#include "core/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <csignal>
#include <cstring>
#include <map>
#include <thread>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

constexpr unsigned seconds_to_notice = 3;

std::atomic<bool> interrupted = false;
/// Some thread has begun to stop in good order.
std::atomic<bool> noticed = false;
std::atomic<bool> share_group = false;
thread_local const std::atomic<bool>* thread_flag = nullptr;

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
  action.sa_flags = SA_RESTART;
  // A long computation waits for no child, and so would never notice the signal.
  action.sa_handler = [](int) {
    if (!noticed) _exit(128 + SIGINT);
  };
  sigaction(SIGALRM, &action, nullptr);
  action.sa_handler = [](int) {
    if (!interrupted.exchange(true)) alarm(seconds_to_notice);
  };
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A write past a limit on the size of files then fails as one to a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
}

void keep_children_in_group() { share_group = true; }

void throw_if_interrupted() {
  if (interrupted) noticed = true;
  if (interrupted || (thread_flag != nullptr && *thread_flag)) throw Interrupted();
}

void interrupt_thread_on(const std::atomic<bool>* flag) { thread_flag = flag; }
const std::atomic<bool>* thread_interrupt_flag() { return thread_flag; }

std::string host_name() {
  std::array<char, 256> name = {};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Seconds parse_duration(const std::string& text) {
  static const std::map<std::string_view, double> units = {
      {"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  double total = 0;
  for (std::string_view rest = text; !rest.empty();) {
    double amount = 0;
    const auto [end, error] =
        std::from_chars(rest.begin(), rest.end(), amount, std::chars_format::fixed);
    rest = {end, rest.end()};
    const std::string_view unit = rest.substr(0, rest.find_first_of("0123456789"));
    rest.remove_prefix(unit.size());
    // In 1h30 the 30 could be minutes or seconds.
    const bool valid = error == std::errc() && units.contains(unit) && !(unit.empty() && total > 0);
    total = valid && amount >= 0 ? total + amount * units.at(unit) : NAN;
    if (!valid) break;
  }
  if (!std::isfinite(total) || total <= 0 || total > 1e9) {
    throw InputError("'{}' is not a duration such as 90s, 30m or 8h", text);
  }
  return Seconds(total);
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
