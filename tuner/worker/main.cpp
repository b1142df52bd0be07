// warptune-worker: answers the tuner's requests. Drivers and compilers are loaded only here.

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "tuner/device/channel.hpp"
#include "tuner/worker/commands.hpp"
#include "tuner/worker/cuda/compiler.hpp"
#include "tuner/worker/health.hpp"

namespace warptune::tuner {
namespace {

/// Ends this process and its compilers once the tuner has gone, even within an endless kernel.
void die_with_tuner() {
  pollfd socket = {worker_socket, POLLRDHUP, 0};
  while (poll(&socket, 1, -1) <= 0) {
  }
  kill(0, SIGKILL);
}

Survey survey(const Request& request) {
  const Platform& wanted = request.device.platform;
  const std::string& backend = wanted.backend;
  try {
    if (request.task == Task::find_compiler) {
      DeviceInfo device = request.device;
      device.platform.compiler = cuda::find_compiler(wanted.compiler, wanted.target);
      return {backend, {device}};
    }
    if (backend == "cuda") return {backend, cuda_devices(wanted.compiler)};
    return {backend, backend == "opencl" ? opencl_devices() : vulkan_devices()};
  } catch (const std::runtime_error& error) {
    return {backend, {}, error.what()};
  }
}

/// A measurement that a passing disturbance has hit is taken again. Under a lasting one it is kept,
/// with its conditions.
Measurement undisturbed(const Request& request, const std::function<Measurement()>& measure) {
  constexpr int most_tries = 3;
  static bool lasting = false;
  for (int tries = 1;; ++tries) {
    Measurement measurement = measure();
    measurement.conditions = read_conditions(request.device, !request.program.host_launched());
    const bool disturbed = measurement.conditions && !measurement.conditions->disturbance().empty();
    if (disturbed && !lasting && tries < most_tries) continue;
    lasting = disturbed;
    return measurement;
  }
}

Reply serve(const Request& request, std::optional<Executor>& executor) {
  if (request.task == Task::survey || request.task == Task::find_compiler)
    return {.survey = survey(request)};
  try {
    if (request.task == Task::prove) {
      prove_device(request.device);
      return {};
    }
    if (request.program.host_launched()) {
      if (request.task == Task::measure)
        return {.measurement = undisturbed(request, [&] { return measure_host_program(request); })};
      request.task == Task::compile ? build_host_program(request) : check_host_program(request);
      return {};
    }
    if (!executor) executor.emplace(request.device);
    if (request.task == Task::compile) return {.compiled = executor->compile(request)};
    if (request.task == Task::profile) return {.counted = executor->profile(request)};
    if (request.task == Task::measure)
      return {.measurement = undisturbed(request, [&] { return executor->measure(request); })};
    request.task == Task::record ? executor->record(request) : executor->check(request);
    return {};
  } catch (const VariantError& error) {
    return {.status = error.status, .log = error.what(), .spoiled = error.spoils_worker};
  } catch (const std::exception& error) {
    return {
        .status = Status::launch_error, .log = error.what(), .environment = true, .spoiled = true};
  }
}

[[noreturn]] void serve_all() {
  const rlimit no_core_files = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core_files);
  fcntl(worker_socket, F_SETFD, FD_CLOEXEC);
  keep_children_in_group();
  // When the host runs out of memory, a worker goes before the tuner does.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  std::thread(die_with_tuner).detach();
  std::optional<Executor> executor;
  Request request;
  while (receive_value(worker_socket, request, Deadline::max()) == Transfer::done) {
    const auto start = Clock::now();
    Reply reply = serve(request, executor);
    reply.busy_ms = ms_since(start);
    send_value(worker_socket, std::move(reply), Deadline::max());
  }
  std::_Exit(0);
}

}  // namespace
}  // namespace warptune::tuner

int main() {
  struct stat socket = {};
  if (fstat(warptune::tuner::worker_socket, &socket) != 0 || !S_ISSOCK(socket.st_mode)) {
    std::fputs("warptune-worker is started by warptune, and is of no use alone\n", stderr);
    return 2;
  }
  warptune::tuner::serve_all();
}
