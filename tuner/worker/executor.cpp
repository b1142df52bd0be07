#include "tuner/worker/executor.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/process.hpp"

namespace warptune::tuner {
namespace {

constexpr size_t guard_bytes = 16384;
constexpr size_t most_loaded = 8;
constexpr double least_warm_up_ms = 5;
constexpr double most_warm_up_ms = 50;
constexpr double steady_change = 0.02;

std::unique_ptr<Backend> open_backend(const DeviceInfo& device) {
  if (device.language == Language::cuda) return open_cuda(device);
  return device.language == Language::opencl ? open_opencl(device) : open_vulkan(device);
}

}  // namespace

Executor::Executor(const DeviceInfo& device) : device_(device), backend_(open_backend(device)) {}

Compiled Executor::compile(const Request& request) { return backend_->compile(request.program); }

Executable& Executor::load(const Request& request) {
  const std::string& source = request.program.source;
  const auto found =
      std::ranges::find_if(loaded_, [&](const auto& entry) { return entry.first == source; });
  if (found != loaded_.end()) {
    loaded_.splice(loaded_.begin(), loaded_, found);
  } else {
    if (loaded_.size() == most_loaded) loaded_.pop_back();
    loaded_.emplace_front(source, backend_->load(request.program, request.binary));
  }
  return *loaded_.front().second;
}

void Executor::bind_buffers(const Request& request) {
  if (std::exchange(dataset_id_, request.dataset.id) != request.dataset.id) buffers_.clear();
  const std::vector<Buffer>& wanted = request.program.buffers;
  const auto size = [&](const Buffer& buffer) {
    return static_cast<size_t>(buffer.bytes.evaluate(request.program.sizes));
  };
  std::erase_if(buffers_, [&](const auto& held) {
    const auto buffer = std::ranges::find(wanted, held.first, &Buffer::name);
    return buffer == wanted.end() || !held.second.matches(buffer->role, size(*buffer));
  });
  for (const Buffer& buffer : wanted) {
    // Guard bands would hide stray reads from a simulator.
    buffers_.try_emplace(
        buffer.name, *backend_, buffer, size(buffer),
        buffer.role == Role::scratch ? nullptr : &request.dataset.buffers.at(buffer.name),
        device_.simulator ? 0 : guard_bytes);
  }
}

Timeline Executor::run(Executable& executable, const Request& request, bool timed) {
  // All but the integers are the same at each launch of one step, and are looked up once.
  std::map<const Launch*, std::vector<std::string>> bound;
  executable.begin_run(timed);
  for_each_dispatch(request.program, [&](const Dispatch& dispatch) {
    const std::vector<Argument>& arguments = dispatch.launch->arguments;
    const auto [entry, first] = bound.try_emplace(dispatch.launch, arguments.size());
    std::vector<std::string>& values = entry->second;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Argument& argument = arguments[i];
      if (argument.passing == Passing::integer) {
        values[i] = bytes_of(argument.type, dispatch.integers[i]);
      } else if (first) {
        values[i] = argument.passing == Passing::datum ? request.dataset.data.at(argument.name)
                                                       : buffers_.at(argument.name).argument();
      }
    }
    executable.launch(dispatch.launch->kernel, dispatch.grid, values);
  });
  return executable.end_run();
}

void Executor::check(const Request& request) {
  Executable& executable = load(request);
  bind_buffers(request);
  for (auto& [name, buffer] : buffers_) buffer.poison();
  run(executable, request, false);
  for (auto& [name, buffer] : buffers_) buffer.verify_untouched();
  for (auto& [name, buffer] : buffers_) buffer.verify_result();
}

Timeline Executor::timed_run(Executable& executable, const Request& request) {
  for (auto& [name, buffer] : buffers_) buffer.restore();
  if (request.sampling.cache == CacheState::flushed && device_.cache_bytes > 0) {
    const auto bytes = static_cast<size_t>(device_.cache_bytes);
    if (!cache_filler_) cache_filler_ = backend_->allocate(bytes, 0);
    cache_filler_->fill(0, bytes, 0);
  }
  Timeline timeline = run(executable, request, true);
  if (timeline.span_ms() <= 0) throw VariantError(Status::launch_error, "the timer gave no time");
  return timeline;
}

void Executor::warm_up(Executable& executable, const Request& request) {
  const auto start = Clock::now();
  double previous = 0;
  while (ms_since(start) < most_warm_up_ms) {
    const double time = timed_run(executable, request).span_ms();
    const bool steady = std::abs(time - previous) <= steady_change * time;
    if (steady && ms_since(start) >= least_warm_up_ms) break;
    previous = time;
  }
}

Measurement Executor::measure(const Request& request) {
  const Sampling& sampling = request.sampling;
  Executable& executable = load(request);
  bind_buffers(request);
  warm_up(executable, request);

  Measurement measurement;
  const auto start = Clock::now();
  int64_t taken = 0;
  while (taken < sampling.least_samples ||
         (taken < sampling.most_samples && ms_since(start) < sampling.budget_ms)) {
    const Timeline timeline = timed_run(executable, request);
    ++taken;
    measurement.samples_ms.push_back(timeline.span_ms());
    for (const auto& [kernel, ms] : timeline.kernel_ms()) {
      measurement.kernel_ms[request.program.kernels[kernel].name] += ms;
    }
    if (sampling.hopeless_ms > 0 &&
        std::ranges::min(measurement.samples_ms) > sampling.hopeless_ms) {
      break;
    }
  }
  for (auto& [name, ms] : measurement.kernel_ms) ms /= static_cast<double>(taken);
  return measurement;
}

}  // namespace warptune::tuner
