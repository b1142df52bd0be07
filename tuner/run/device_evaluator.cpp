#include "tuner/run/device_evaluator.hpp"

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "tuner/run/signatures.hpp"

namespace warptune::tuner {
namespace {

constexpr Seconds compile_limit{120};
/// A whole program, or a library of templates, takes longer than a generated kernel.
constexpr Seconds user_compile_limit{900};
constexpr Seconds first_run_limit{900};
constexpr Seconds least_run_limit{10};
constexpr double slowest_ratio = 50;
/// A measurement is a warm-up and several runs.
constexpr double runs_per_measurement = 4;
constexpr double runs_per_profile = 12;
constexpr Seconds energy_allowance{15};
constexpr size_t most_remembered = 20'000;

/// Takes over a failure, and returns whether there was none.
bool absorb(Trial& trial, const Reply& reply, std::atomic<double>& total_ms) {
  total_ms += reply.busy_ms;
  trial.status = reply.status;
  trial.log = reply.log;
  return reply.status == Status::ok;
}

void add_to_mean(Measurement& mean, const Measurement& part, double weight) {
  const std::vector<double> before = mean.samples_ms;
  const std::vector<double>& samples = part.samples_ms;
  mean.samples_ms.resize(std::max(before.size(), samples.size()));
  for (size_t i = 0; i < mean.samples_ms.size(); ++i)
    mean.samples_ms[i] =
        (before.empty() ? 0 : before[i % before.size()]) + weight * samples[i % samples.size()];
  for (const auto& [kernel, ms] : part.kernel_ms) mean.kernel_ms[kernel] += weight * ms;
  mean.energy_j += weight * part.energy_j;
  mean.runs += part.runs;
  if (!mean.conditions || mean.conditions->disturbance().empty()) mean.conditions = part.conditions;
}

}  // namespace

Reply compile(Device& device, size_t lane, const Program& program, std::optional<Seconds> timeout) {
  Reply reply = device.compile(lane, program,
                               timeout.value_or(program.user ? user_compile_limit : compile_limit));
  if (reply.status != Status::ok) return reply;
  reply.log = find_misfit(program, reply.compiled);
  if (!reply.log.empty()) reply.status = Status::launch_error;
  return reply;
}

std::string identity_of(const Variant& variant) {
  std::string text;
  for (const auto& [program, compiled] : variant.builds) {
    if (program.host_launched()) return "";
    text += hash_hex(compiled.binary) + encode(program.kernels) + encode(program.buffers) +
            encode(program.plan);
    std::optional<UserCode> user = program.user;
    if (user && !compiled.binary.empty()) user->options.clear();
    text += encode(user);
    // With no binary, the source stands in for it, but for the comment that gives the config.
    size_t begin = 0;
    while (program.source.compare(begin, 2, "//") == 0)
      begin = std::min(program.source.find('\n', begin), program.source.size() - 1) + 1;
    if (compiled.binary.empty()) text += hash_hex(std::string_view(program.source).substr(begin));
  }
  return hash_hex(text);
}

kernels::Station station_on(Device& device, std::optional<Seconds> timeout) {
  return {
      device.info().properties, [&device, timeout](const Program& program, const Dataset& dataset) {
        Reply reply = compile(device, 0, program, timeout);
        if (reply.status == Status::ok)
          reply =
              device.record(0, program, reply.compiled, dataset, timeout.value_or(first_run_limit));
        if (reply.status == Status::ok) return;
        throw InputError("{}: {}{}", replace_all(name_of(reply.status), "_", " "), reply.log,
                         reply.log.starts_with("wrote ") ? "; is its length right?" : "");
      }};
}

void require_fitting_arguments(Device& device, const Program& program,
                               std::optional<Seconds> timeout) {
  if (!program.user || program.host_launched()) return;
  const std::string misfit = find_misfit(program, compile(device, 0, program, timeout).compiled);
  if (!misfit.empty()) throw InputError("{}", misfit);
}

DeviceEvaluator::DeviceEvaluator(kernels::Workload& workload, Device& device, std::vector<Leg> legs,
                                 std::optional<Seconds> timeout)
    : workload_(workload), device_(device), legs_(std::move(legs)), timeout_(timeout) {}

Seconds DeviceEvaluator::run_limit() const {
  if (timeout_) return *timeout_;
  if (first_check_ms_ == 0) return first_run_limit;
  // A CPU device compiles at the first launch.
  return std::max(device_.info().cpu ? compile_limit : least_run_limit,
                  Seconds(first_check_ms_ / 1000 * slowest_ratio));
}

Program DeviceEvaluator::generate(const Config& config, const Leg& leg) {
  const auto start = Clock::now();
  Program program = at_place("with " + to_text(config), [&] {
    return workload_.generate(leg.instance.problem, config, device_.info().language);
  });
  work_.generating_ms += ms_since(start);
  return program;
}

std::string DeviceEvaluator::code_of(const Config& config) {
  Variant variant;
  for (const Leg& leg : legs_) variant.builds.emplace_back(generate(config, leg), Compiled{});
  return identity_of(variant);
}

Variant DeviceEvaluator::build(size_t lane, const Config& config, const std::vector<Leg>& legs) {
  Variant variant{{config}};
  for (const Leg& leg : legs) {
    Program program = generate(config, leg);
    Reply reply = compile(device_, lane, program, timeout_);
    variant.trial.compile_ms += reply.busy_ms;
    if (!absorb(variant.trial, reply, work_.compiling_ms)) break;
    variant.trial.resources = reply.compiled.resources;
    variant.builds.emplace_back(std::move(program), std::move(reply.compiled));
  }
  return variant;
}

void DeviceEvaluator::check(size_t lane, Variant& variant, const std::vector<Leg>& legs) {
  double busy_ms = 0;
  for (size_t i = 0; i < legs.size() && variant.ok(); ++i) {
    const auto& [program, compiled] = variant.builds[i];
    const Reply reply =
        device_.check(lane, program, compiled, legs[i].instance.dataset, run_limit());
    busy_ms += reply.busy_ms;
    if (!absorb(variant.trial, reply, work_.running_ms) && &legs[i] != legs_.data())
      variant.trial.log.insert(0, "at " + to_text(legs[i].instance.problem) + ": ");
  }
  if (double unset = 0; variant.ok()) first_check_ms_.compare_exchange_strong(unset, busy_ms);
}

Variant DeviceEvaluator::verify(size_t lane, const Config& config) {
  Variant variant = build(lane, config, legs_);
  check(lane, variant, legs_);
  return variant;
}

void DeviceEvaluator::measure(size_t lane, Variant& variant, const Sampling& sampling) {
  Measurement mean;
  variant.times_ms.clear();
  for (size_t i = 0; i < legs_.size(); ++i) {
    if (!variant.ok()) return;
    Sampling own = sampling;
    if (const std::lock_guard lock(mutex_); legs_.size() > 1)
      own.best_ms = sampling.best_ms > 0 && !leader_.second.empty() ? leader_.second[i] : 0;
    const auto& [program, compiled] = variant.builds[i];
    const Reply reply = device_.measure(
        lane, program, compiled, legs_[i].instance.dataset, own,
        run_limit() * runs_per_measurement + (sampling.energy ? energy_allowance : Seconds(0)));
    if (!absorb(variant.trial, reply, work_.running_ms)) return;
    if (double unset = 0; program.host_launched())
      first_check_ms_.compare_exchange_strong(unset, reply.busy_ms);
    add_to_mean(mean, reply.measurement, legs_[i].weight);
    variant.times_ms.push_back(median(reply.measurement.samples_ms));
  }
  work_.timed_runs += mean.runs;
  variant.trial.time_ms = median(mean.samples_ms);
  variant.trial.measurement = std::move(mean);
}

Trial DeviceEvaluator::evaluate(size_t lane, const Config& config,
                                const std::function<Sampling()>& sampling) {
  Variant variant = build(lane, config, legs_);
  if (!variant.ok()) return variant.trial;
  const std::string identity = identity_of(variant);
  if (const std::lock_guard lock(mutex_); finished_.contains(identity)) {
    ++work_.twins;
    Trial trial = finished_.at(identity);
    trial.log += fmt::format("{}the same code as {}", trial.log.empty() ? "" : "\n",
                             to_text(std::exchange(trial.config, config)));
    trial.compile_ms = variant.trial.compile_ms;
    return trial;
  }
  Sampling plan = sampling();
  // A program of its own is checked by each run's exit status, and repeats for itself.
  if (variant.builds[0].first.host_launched()) {
    plan.least_samples = 1;
  } else {
    check(lane, variant, legs_);
    plan = sampling();
  }
  measure(lane, variant, plan);
  const std::lock_guard lock(mutex_);
  if (variant.ok() && variant.trial.time_ms < leader_.first)
    leader_ = {variant.trial.time_ms, variant.times_ms};
  if (finished_.size() == most_remembered) finished_.clear();
  if (!identity.empty() && (variant.ok() || variant.trial.status == Status::wrong))
    finished_.emplace(identity, variant.trial);
  return variant.trial;
}

Counted DeviceEvaluator::profile(size_t lane, const Variant& variant, CacheState cache,
                                 const std::vector<std::string>& metrics) {
  if (legs_.size() > 1) return {{}, "a mean over several problems has no counters"};
  const auto& [program, compiled] = variant.builds.at(0);
  return device_.profile(lane, program, compiled, legs_[0].instance.dataset, cache, metrics,
                         run_limit() * runs_per_profile);
}

bool DeviceEvaluator::prepare_further() {
  if (auto instance =
          further_.empty() ? workload_.further_instance(legs_[0].instance.problem) : std::nullopt)
    further_ = {{*instance}};
  return !further_.empty();
}

Trial DeviceEvaluator::verify_further(size_t lane, const Config& config) {
  // A user's constraints may rule the config out at that size.
  if (workload_.preferences().language &&
      !Space(workload_.space(further_[0].instance.problem, device_.info().limits)).contains(config))
    return {config};
  Variant variant = build(lane, config, further_);
  check(lane, variant, further_);
  return variant.trial;
}

}  // namespace warptune::tuner
