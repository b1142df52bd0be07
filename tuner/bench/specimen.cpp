#include "tuner/bench/specimen.hpp"

#include "core/text.hpp"
#include "reports/bottleneck.hpp"

namespace warptune::tuner {
namespace {

constexpr int64_t least_samples = 7;
constexpr int64_t most_samples = 100;
constexpr double sampling_ms = 100;

BenchmarkKey key_on(const Benchmark& benchmark, const DeviceInfo& device, CacheState cache) {
  const std::string problem = to_text(benchmark.problem);
  return {benchmark.workload + (benchmark.problem == Problem{} ? "" : "/" + problem),
          device.platform.model, device.platform.timer, name_of(cache)};
}

}  // namespace

Device Bench::device(const DeviceRequest& request, const kernels::Preferences& preferences) {
  const DeviceInfo& found = device_for(request, preferences, finder);
  DeviceInfo configured = configure(found, request, preferences);
  return devices_.try_emplace(found.name(), found, 1)
      .first->second.configured([&](const DeviceInfo&) { return configured; });
}

void Bench::restart() {
  for (auto& [name, device] : devices_) device.restart();
}

BenchmarkKey key_of(const Benchmark& benchmark, Bench& bench) {
  const DeviceInfo device = bench.device(benchmark.device, {}).info();
  return key_on(benchmark, device, benchmark.cache.value_or(usual_cache(device, {})));
}

Specimen::Specimen(const Benchmark& benchmark, Bench& bench, bool strict)
    : workload_(
          kernels::open_workload(benchmark.origin.target, benchmark.origin.source, bench.notify)),
      device_(bench.device(benchmark.device, workload_->preferences())) {
  TuneOptions options{
      .run = {.notify = bench.notify},
      .cache = benchmark.cache.value_or(usual_cache(device(), workload_->preferences())),
      .over = benchmark.origin.over};
  Problem problem = benchmark.problem;
  problem.cases.erase(db::mean_case);
  subject_.emplace(subject_on_device(*workload_, problem, device_, options));
  key_ = key_on(benchmark, device(), options.cache);
  try {
    config_ = Space(fix(subject_->whole.definition(), benchmark.config)).default_config();
  } catch (const InputError& error) {
    if (strict) throw;
    bench.notify(fmt::format("{} gets its default config: {}", key_.name, error.what()));
    config_ = subject_->whole.default_config();
  }
}

Variant Specimen::verify() { return subject_->evaluator->verify(0, config_); }

Facts Specimen::facts_of(const Variant& variant) const {
  const Key& key = subject_->key;
  Facts facts = variant.builds.empty()
                    ? Facts{}
                    : reports::resource_facts(variant.builds.back().first, variant.trial.resources,
                                              subject_->properties);
  constexpr size_t hash_digits = 12;
  facts["config"] = to_text(config_);
  facts["source"] = key.workload.source_hash.substr(0, hash_digits);
  facts["generator"] = std::to_string(key.workload.generator_version);
  facts["compiler"] = std::string(trim(key.platform.compiler + " " + key.platform.target));
  facts["driver"] = subject_->driver;
  facts["checked by"] = name_of(key.workload.check);
  const std::string identity = variant.builds.empty() ? "" : identity_of(variant);
  // A program's own build may read any file, so two of them are never known to be the same.
  if (!identity.empty())
    facts[BenchmarkResult::code_fact] =
        hash_hex(identity + key.workload.source_hash + facts["compiler"] + facts["driver"]);
  return facts;
}

BenchmarkResult Specimen::measure() {
  require_timer(device());
  Variant variant = verify();
  const bool repeats_itself = !variant.builds.empty() && variant.builds[0].first.host_launched();
  subject_->evaluator->measure(
      0, variant,
      {subject_->key.cache, repeats_itself ? 1 : least_samples, most_samples, sampling_ms});
  const Trial& trial = variant.trial;
  BenchmarkResult result{
      key_, trial.measurement.samples_ms,
      variant.ok() ? "" : replace_all(name_of(trial.status), "_", " ") + ": " + trial.log,
      facts_of(variant)};
  if (const std::optional<Conditions>& conditions = trial.measurement.conditions)
    result.facts["disturbance"] =
        conditions->disturbance().empty() ? "none" : conditions->disturbance();
  return result;
}

Counted Specimen::profile(const std::vector<std::string>& metrics) {
  const Variant variant = verify();
  if (!variant.ok()) return {{}, variant.trial.log};
  return subject_->evaluator->profile(0, variant, subject_->key.cache, metrics);
}

}  // namespace warptune::tuner
