// A recording in place of a device. The search learns a row only by asking for it.

#include <algorithm>
#include <thread>
#include <unordered_map>

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "db/recording.hpp"
#include "tuner/run/subject.hpp"

namespace warptune::tuner {
namespace {

class Replay : public Evaluator {
 public:
  Replay(db::Recording recording, Space space, double pace)
      : recording_(std::move(recording)), space_(std::move(space)), pace_(pace) {
    for (const db::RecordedTrial& trial : recording_.trials)
      rows_[fingerprint(trial.point)] = {&trial};
  }

  size_t lanes() const override { return 1; }

  Variant verify(size_t /*lane*/, const Config& config) override {
    const db::RecordedTrial& recorded = *row(config).trial;
    return {{config,
             recorded.status,
             recorded.status == Status::ok ? "" : "as recorded",
             {},
             recorded.compile_ms}};
  }

  void measure(size_t /*lane*/, Variant& variant, const Sampling& sampling) override {
    if (!variant.ok()) return;
    Row& found = row(variant.trial.config);
    const db::RecordedTrial& recorded = *found.trial;
    Measurement& measurement = variant.trial.measurement =
        recording_.sampled ? sample(found, sampling)
                           : Measurement{.samples_ms = {recorded.time_ms}, .runs = 1};
    measurement.energy_j = recorded.energy_j;
    variant.trial.time_ms = median(measurement.samples_ms);
    work_.timed_runs += measurement.runs;
  }

  Trial evaluate(size_t lane, const Config& config,
                 const std::function<Sampling()>& sampling) override {
    Variant variant = verify(lane, config);
    measure(lane, variant, sampling());
    const auto start = Clock::now();
    std::this_thread::sleep_for(
        Seconds(pace_ * (variant.trial.compile_ms + variant.trial.time_ms) / 1000));
    work_.running_ms += ms_since(start);
    return variant.trial;
  }

 private:
  struct Row {
    const db::RecordedTrial* trial = nullptr;
    size_t samples_used = 0;
  };

  Row& row(const Config& config) { return rows_.at(fingerprint(space_.point_of(config).value())); }

  /// As on a device that has been idle but for the variant's check, which took one run.
  static Measurement sample(Row& row, const Sampling& sampling) {
    const std::vector<double>& samples = row.trial->samples_ms;
    Sampler sampler(sampling, samples[row.samples_used % samples.size()]);
    double elapsed_ms = 0;
    for (bool more = true; more;) {
      const double ms = samples[row.samples_used++ % samples.size()];
      more = sampler.add(ms, {}, elapsed_ms += ms);
    }
    return sampler.result();
  }

  db::Recording recording_;
  Space space_;
  double pace_;
  std::unordered_map<uint64_t, Row> rows_;
};

}  // namespace

Subject subject_from_recording(const std::string& path, const Problem& asked,
                               const TuneOptions& options) {
  if (!options.over.empty()) throw InputError("--over: a recording has only one problem");
  db::Recording recording = db::read_recording(path);
  recording.take(asked);
  recording.study.reset();
  if (std::ranges::count(recording.trials, Status::ok, &db::RecordedTrial::status) == 0) {
    throw InputError("{}: no row from line {} to {} is successful, with a positive time", path,
                     recording.trials.front().line, recording.trials.back().line);
  }
  const Space whole(recording.space());
  Subject subject{recording.key(), whole, Space(fix(whole.definition(), options.run.fixed))};
  subject.metrics = metrics_of(options.metrics, whole, [&](const std::string& text) {
    return kernels::formula_for(subject.key.problem, text);
  });
  subject.objective = Objective(options.objective, subject.metrics, whole.default_config());
  if (subject.objective.needs_energy() && !subject.key.platform.timer.ends_with(energy_suffix))
    throw InputError("{}: has no energies", path);
  subject.key.platform.backend = "replay";
  subject.key.platform.compiler = "recording " + recording.hash.substr(0, 8);
  subject.evaluator = std::make_unique<Replay>(std::move(recording), whole, options.pace);
  subject.replayed = true;
  return subject;
}

}  // namespace warptune::tuner
