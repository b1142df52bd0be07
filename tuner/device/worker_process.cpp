#include "tuner/device/worker_process.hpp"

#include <sys/socket.h>
#include <sys/wait.h>

#include "core/text.hpp"
#include "tuner/device/channel.hpp"

namespace warptune::tuner {
namespace {

constexpr size_t longest_log = 16384;
constexpr Seconds time_to_die{5};
constexpr int most_requests = 1000;
/// A worker that is killed from outside may be innocent; one that is killed each time is not.
constexpr int most_kills = 4;

/// Requests share a process only if this is equal. Counters and CUPTI's timing never share one.
std::string platform_of(const Request& request) {
  return encode(request.device.platform) + request.device.name() +
         (request.task == Task::profile ? "+counters" : "");
}

}  // namespace

void WorkerProcess::start() {
  std::array<int, 2> ends = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_system_error("socketpair");
  }
  served_ = 0;
  socket_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  child_ = std::make_unique<Child>(std::vector<std::string>{helper_path("warptune-worker")},
                                   std::vector{-1, output_.get(), output_.get(), theirs.get()});
}

bool WorkerProcess::can_serve(const Request& request) const {
  return child_ && platform_ == platform_of(request) &&
         (served_ < most_requests || request.task == Task::measure);
}

bool WorkerProcess::is_running_for(const Request& request) {
  const std::lock_guard lock(mutex_);
  return can_serve(request);
}

Reply WorkerProcess::exchange(const Request& request, Seconds limit) {
  if (!can_serve(request)) {
    child_.reset();
    platform_ = platform_of(request);
    start();
  }
  ++served_;
  killed_ = false;
  const Deadline deadline = Clock::now() + limit;
  Reply answer;
  Transfer transfer = send_value(socket_.get(), request, deadline);
  if (transfer == Transfer::done) transfer = receive_value(socket_.get(), answer, deadline);
  if (transfer == Transfer::done) return answer;

  Reply reply{.status = Status::timeout, .spoiled = true};
  const std::string& task = name_of(request.task);
  if (transfer == Transfer::late) {
    reply.log = fmt::format("the {} step did not end within {:.3g} s", task, limit.count());
    return reply;
  }
  const std::optional<int> status = child_->wait_until(Clock::now() + time_to_die);
  killed_ =
      status && WIFSIGNALED(*status) &&
      (WTERMSIG(*status) == SIGKILL || WTERMSIG(*status) == SIGTERM || WTERMSIG(*status) == SIGINT);
  reply.status = Status::crashed;
  reply.log = fmt::format("the worker {} in the {} step",
                          status ? describe_exit(*status) : "stopped answering", task);
  return reply;
}

void WorkerProcess::retire() {
  const std::lock_guard lock(mutex_);
  child_.reset();
}

Reply WorkerProcess::ask(const Request& request, Seconds limit) {
  const std::lock_guard lock(mutex_);
  Reply reply;
  try {
    reply = exchange(request, limit);
    for (int kills = 1; killed_ && kills < most_kills; ++kills) {
      // A scheduler signals the tuner and its workers at once.
      throw_if_interrupted();
      child_.reset();
      reply = exchange(request, limit);
    }
  } catch (...) {
    child_.reset();
    throw;
  }
  if (reply.spoiled) child_.reset();
  const std::string printed(trim(drain(output_)));
  if (request.device.simulator && request.task == Task::check && !printed.empty() &&
      reply.status == Status::ok) {
    reply.status = Status::wrong;
  }
  if (reply.status != Status::ok && !printed.empty()) {
    reply.log += (reply.log.empty() ? "" : "\n") + printed;
  }
  if (reply.log.size() > longest_log) reply.log = reply.log.substr(0, longest_log) + "\n[cut]";
  if (reply.environment) throw WorkerFault("{}: {}", request.device.name(), reply.log);
  return reply;
}

}  // namespace warptune::tuner
