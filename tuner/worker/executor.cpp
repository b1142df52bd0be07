#include "tuner/worker/executor.hpp"

#include <algorithm>
#include <future>
#include <thread>

#include "core/error.hpp"
#include "core/serialize.hpp"
#include "core/text.hpp"
#include "tuner/worker/commands.hpp"
#include "tuner/worker/pinned_threads.hpp"

namespace warptune::tuner {
namespace {

constexpr size_t most_loaded = 24;
/// After a longer pause the device's clocks may have dropped.
constexpr std::chrono::milliseconds longest_pause{50};
constexpr double energy_batch_ms = 5;
constexpr double energy_settling_ms = 100;
constexpr double energy_window_ms = 400;
constexpr double most_energy_wait_ms = 5000;

/// The bytes of an argument that is the same at each launch.
std::string fixed_bytes(const Argument& argument, const Dataset& dataset, const Buffers& buffers) {
  if (argument.passing == Passing::buffer) return buffers.at(argument.name).argument();
  if (argument.passing == Passing::datum) return dataset.data.at(argument.name);
  std::string bytes = argument.bytes;
  for (const Argument& pointer : argument.pointers) {
    const std::string address = buffers.at(pointer.name).argument();
    bytes.replace(static_cast<size_t>(pointer.value.evaluate({})), address.size(), address);
  }
  return bytes;
}

/// The mean watts over a window of at least one run. The counter moves in steps, so it is read from
/// just after one step to just after another.
double read_power(Backend& backend, double run_ms) {
  const auto read_after_step = [&](double least_ms) {
    const auto start = Clock::now();
    for (double before = backend.energy_j();;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      const double now = backend.energy_j();
      if (now != std::exchange(before, now) && ms_since(start) >= least_ms) return now;
      if (ms_since(start) > least_ms + most_energy_wait_ms)
        throw EnvironmentError("the device's energy counter stands still");
    }
  };
  const double first = read_after_step(energy_settling_ms);
  const auto start = Clock::now();
  const double last = read_after_step(std::max(energy_window_ms, run_ms));
  return (last - first) / (ms_since(start) / 1000);
}

std::map<std::string, double> kernel_totals(const Program& program, const Timeline& timeline) {
  std::map<std::string, double> totals;
  for (const auto& [index, ms] : timeline.kernel_ms()) {
    const Kernel& kernel = program.kernels[index];
    totals[kernel.label.empty() ? kernel.name : kernel.label] += ms;
  }
  return totals;
}

}  // namespace

Executor::Executor(const DeviceInfo& device)
    : device_(device), backend_(open_backend(device)), residency_(*backend_, device_) {}

Compiled Executor::compile(const Request& request) { return backend_->compile(request.program); }

Executable& Executor::load(const Request& request) {
  const Program& program = request.program;
  const std::string key = hash_hex(program.source) + encode(program.kernels) +
                          (program.user ? encode(program.user->options) : "");
  const auto found =
      std::ranges::find_if(loaded_, [&](const auto& entry) { return entry.first == key; });
  if (found != loaded_.end()) {
    loaded_.splice(loaded_.begin(), loaded_, found);
  } else {
    if (loaded_.size() == most_loaded) loaded_.pop_back();
    loaded_.emplace_front(key, backend_->load(program, request.compiled));
  }
  return *loaded_.front().second;
}

Executor::Job Executor::prepare(const Request& request) {
  const Job job{request, load(request), residency_.bind(request.program, request.dataset)};
  if (request.program.graph) job.executable.record([&] { launch_each(job, request.program.plan); });
  if (!request.program.user) return job;
  for (const auto& [name, contents] : request.program.user->symbols) {
    std::string bytes = fixed_bytes(contents, request.dataset, job.buffers);
    if (contents.passing == Passing::buffer) {
      GuardedBuffer& buffer = job.buffers.at(contents.name);
      bytes.resize(buffer.bytes());
      buffer.read(bytes);
    }
    job.executable.set_symbol(name, bytes);
  }
  return job;
}

void Executor::enqueue(const Job& job, const Plan& plan) {
  const Program& program = job.request.program;
  if (program.graph && &plan == &program.plan) return job.executable.replay();
  launch_each(job, plan);
}

void Executor::launch_each(const Job& job, const Plan& plan) {
  // All but the integers are the same at each launch of one step, and are looked up once.
  std::map<const Launch*, std::vector<std::string>> bound;
  for_each_dispatch(plan, job.request.program.sizes, [&](const Dispatch& dispatch) {
    const std::vector<Argument>& arguments = dispatch.launch->arguments;
    const auto [entry, first] = bound.try_emplace(dispatch.launch, arguments.size());
    std::vector<std::string>& values = entry->second;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Argument& argument = arguments[i];
      if (argument.passing == Passing::integer) {
        values[i] = bytes_of(argument.type, dispatch.integers[i]);
      } else if (argument.passing == Passing::local) {
        job.executable.set_local(dispatch.launch->kernel, i,
                                 static_cast<size_t>(dispatch.integers[i]));
      } else if (first) {
        values[i] = fixed_bytes(argument, job.request.dataset, job.buffers);
      }
    }
    job.executable.launch(dispatch.launch->kernel, dispatch.grid, values);
  });
}

Timeline Executor::run(const Job& job, const Plan& plan, Timing timing) {
  if (plan.empty()) return {};
  if (Clock::now() - busy_until_ > longest_pause) busy_from_ = Clock::now();
  job.executable.begin_run(timing);
  enqueue(job, plan);
  Timeline timeline = job.executable.end_run();
  busy_until_ = Clock::now();
  return timeline;
}

void Executor::run_checked(const Job& job) {
  const Program& program = job.request.program;
  for (auto& [name, buffer] : job.buffers) buffer.poison();
  if (program.user) run(job, program.user->before);
  run(job, program.plan);
  if (program.user) run(job, program.user->after);
  for (auto& [name, buffer] : job.buffers) buffer.verify_untouched();
}

void Executor::check(const Request& request) {
  const Job job = prepare(request);
  run_checked(job);
  for (auto& [name, buffer] : job.buffers) buffer.verify_result(staging_);
  if (!request.program.user || request.program.user->checker.empty()) return;
  std::list<Mapping> results;
  run_checker(map_to_vector(request.program.user->checker,
                            [&](const Word& word) {
                              if (word.meaning == Meaning::text) return word.text;
                              if (word.meaning == Meaning::initial)
                                return request.dataset.buffers.at(word.text).initial;
                              GuardedBuffer& buffer = job.buffers.at(word.text);
                              buffer.read(results.emplace_back(buffer.bytes()).bytes());
                              return results.back().path();
                            }),
              request.program.user->folder);
}

void Executor::record(const Request& request) {
  const Job job = prepare(request);
  run_checked(job);
  for (const auto& [name, data] : request.dataset.buffers) {
    if (!data.expected.empty()) job.buffers.at(name).read(Mapping(data.expected, true).bytes());
  }
  residency_.release();
}

void Executor::reset(const Job& job) {
  const Program& program = job.request.program;
  for (auto& [name, buffer] : job.buffers) buffer.restore();
  if (program.user) run(job, program.user->before);
  if (job.request.sampling.cache == CacheState::flushed && device_.cache_bytes > 0) {
    const auto bytes = static_cast<size_t>(device_.cache_bytes);
    if (!cache_filler_) cache_filler_ = backend_->allocate(bytes, 0);
    cache_filler_->fill(0, bytes, 0);
  }
}

Counted Executor::profile(const Request& request) {
  const Job job = prepare(request);
  run_checked(job);
  return backend_->profile(
      request.metrics, [&] { reset(job); }, [&] { run(job, request.program.plan); });
}

Timeline Executor::timed_run(const Job& job, Timing timing) {
  reset(job);
  Timeline timeline = run(job, job.request.program.plan, timing);
  if (timeline.span_ms() <= 0) throw VariantError(Status::launch_error, "the timer gave no time");
  return timeline;
}

/// In watts, while runs follow each other without a pause. A reading can take milliseconds, so
/// another thread takes them while this one keeps the device busy.
double Executor::mean_power(const Job& job, double run_ms) {
  const Program& program = job.request.program;
  const auto batch = static_cast<int64_t>(std::clamp(energy_batch_ms / run_ms, 1.0, 1000.0));
  std::future<double> watts =
      std::async(std::launch::async, [&] { return read_power(*backend_, run_ms); });
  while (watts.wait_for(Seconds(0)) != std::future_status::ready) {
    job.executable.begin_run(Timing::none);
    for (int64_t i = 0; i < batch; ++i) {
      for (auto& [name, buffer] : job.buffers) buffer.restore();
      if (program.user) enqueue(job, program.user->before);
      enqueue(job, program.plan);
    }
    job.executable.end_run();
  }
  return watts.get();
}

Measurement Executor::measure(const Request& request) {
  const Job job = prepare(request);
  const auto pinned = device_.cpu ? std::make_unique<PinnedThreads>() : nullptr;
  const auto start = Clock::now();
  const bool warm = start - busy_until_ <= longest_pause;
  Sampler sampler(request.sampling, warm ? Seconds(busy_until_ - busy_from_).count() * 1000 : 0);
  // Where tracing would change the span, the kernels' own totals come from one further run.
  const bool apart = backend_->tracing_disturbs() && count_launches(request.program) > 1;
  for (bool more = true; more;) {
    const Timeline timeline = timed_run(job, apart ? Timing::span : Timing::each_launch);
    more =
        sampler.add(timeline.span_ms(), kernel_totals(request.program, timeline), ms_since(start));
  }
  Measurement measurement = sampler.result();
  if (apart)
    measurement.kernel_ms = kernel_totals(request.program, timed_run(job, Timing::each_launch));
  if (request.sampling.energy) {
    const double run_ms = median(measurement.samples_ms);
    measurement.energy_j = mean_power(job, run_ms) * run_ms / 1000;
  }
  return measurement;
}

}  // namespace warptune::tuner
