#include "tuner/worker/commands.hpp"

#include <cmath>

#include "core/benchmark_file.hpp"
#include "core/error.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "tuner/worker/backend.hpp"
#include "tuner/worker/cuda/injection.hpp"

namespace warptune::tuner {
namespace {

constexpr Seconds no_limit{1e9};
constexpr size_t longest_output = 8000;

/// Its end, where the cause usually is.
std::string tail(const std::string& text) {
  return text.substr(text.size() - std::min(text.size(), longest_output));
}

std::string run(const std::vector<std::string>& command, const Surroundings& surroundings,
                Status failure) {
  Completed done;
  try {
    done = run_command(command, no_limit, surroundings);
  } catch (const EnvironmentError& error) {
    throw VariantError(Status::launch_error, error.what());
  }
  if (done.status == 0) return done.out;
  throw VariantError(
      done.status < 0 ? Status::crashed : failure,
      fmt::format("{} {}\n{}{}", std::filesystem::path(command[0]).filename().string(), done.ending,
                  tail(done.err), tail(done.out)));
}

/// The program sees only the GPU that the results are stored under.
Surroundings surroundings_of(const Request& request) {
  Surroundings surroundings{request.program.user.value().folder};
  if (request.device.language != Language::cuda) return surroundings;
  const std::vector<std::string> visible = split(environment_variable("CUDA_VISIBLE_DEVICES"), ',');
  const int64_t ordinal = request.device.ordinal;
  surroundings.variables = {"CUDA_VISIBLE_DEVICES=" +
                            (visible.empty() ? std::to_string(ordinal) : visible.at(ordinal))};
  return surroundings;
}

using Times = std::map<std::string, double>;

Times reported_times(const HostCommands& host, const Surroundings& surroundings) {
  if (!host.report.empty()) std::filesystem::remove(host.report);
  std::string text = run(host.run, surroundings, Status::wrong);
  std::vector<BenchmarkResult> results;
  try {
    results = read_benchmarks(host.report.empty() ? text : read_text(host.report));
  } catch (const InputError& error) {
    throw VariantError(
        Status::launch_error,
        fmt::format("the program's report cannot be read: {}. It must print the JSON of Google "
                    "Benchmark or nvbench, or write it to {{report}}",
                    error.what()));
  }
  Times times;
  for (const BenchmarkResult& result : results) {
    if (!contains(result.key.name, host.filter)) continue;
    if (!result.error.empty())
      throw VariantError(Status::wrong, result.key.name + ": " + result.error);
    times[result.key.name] = median(result.times_ms);
  }
  return times;
}

Times traced_times(const HostCommands& host, Surroundings surroundings, const DeviceInfo& device) {
  const TemporaryFolder folder;
  write_file(folder / "trace", "");
  append(surroundings.variables,
         {"CUDA_INJECTION64_PATH=" + helper_path(cuda::injection::library).string(),
          fmt::format("{}={}", cuda::injection::trace_variable, folder / "trace"),
          fmt::format("{}={}", cuda::injection::driver_variable, device.driver)});
  run(host.run, surroundings, Status::wrong);
  Times times;
  for (const std::string& line : split(read_file(folder / "trace"), '\n')) {
    if (line.starts_with('!')) throw VariantError(Status::launch_error, line.substr(1));
    const std::string name = line.substr(line.find(' ') + 1);
    if (contains(name, host.filter)) times[name] += std::stod(line) / 1e6;
  }
  return times;
}

}  // namespace

void run_checker(const std::vector<std::string>& command, const std::string& folder) {
  run(command, {folder}, Status::wrong);
}

void build_host_program(const Request& request) {
  const std::vector<std::string>& build = request.program.user.value().host.value().build;
  if (!build.empty()) run(build, surroundings_of(request), Status::compile_error);
}

void check_host_program(const Request& request) {
  run(request.program.user.value().host.value().run, surroundings_of(request), Status::wrong);
}

Measurement measure_host_program(const Request& request) {
  const HostCommands& host = request.program.user.value().host.value();
  const bool traced = request.device.platform.timer == injection_timer;
  // Each process warms the device up for itself.
  Sampler sampler(request.sampling, HUGE_VAL);
  const auto start = Clock::now();
  for (bool more = true; more;) {
    const Times times = traced ? traced_times(host, surroundings_of(request), request.device)
                               : reported_times(host, surroundings_of(request));
    if (times.empty()) {
      throw VariantError(
          Status::launch_error,
          fmt::format("the program {}{}", traced ? "launched no kernel" : "reported no benchmark",
                      host.filter.empty() ? "" : " whose name has '" + host.filter + "'"));
    }
    double total = 0;
    for (const auto& [name, ms] : times) total += ms;
    more = sampler.add(total, times, ms_since(start));
  }
  return sampler.result();
}

}  // namespace warptune::tuner
