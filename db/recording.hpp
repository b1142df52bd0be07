#pragma once

#include "core/objective.hpp"
#include "core/recipe.hpp"
#include "core/space.hpp"
#include "core/trial.hpp"

namespace warptune::db {

struct RecordedStanding {
  int64_t place = 0;
  double time_ms = 0;
  double low_ms = 0;
  double high_ms = 0;
  bool tied = false;
  double energy_j = 0;
  WARPTUNE_FIELDS(place, time_ms, low_ms, high_ms, tied, energy_j)
};

/// What our own T4 files add to each result, and to the file's head.
struct RecordedExtras {
  int64_t study = 0;
  Status status = Status::ok;
  std::string log;
  std::vector<Resources> resources;
  std::map<std::string, double> kernel_ms;
  /// By objective.
  std::map<std::string, RecordedStanding> standings;
  WARPTUNE_FIELDS(study, status, log, resources, kernel_ms, standings)
};

struct RecordedStudy {
  Key key;
  SpaceDefinition space;
  Config default_config;
  Metrics metrics;
  Properties properties;
  Recipe recipe;
  std::string started;
  WARPTUNE_FIELDS(key, space, default_config, metrics, properties, recipe, started)
};

/// One config of a file of results.
struct RecordedTrial {
  Point point;
  Status status = Status::ok;
  double time_ms = 0;
  double compile_ms = 0;
  double energy_j = 0;
  std::vector<double> samples_ms;
  size_t line = 0;
  std::string finished;
  std::shared_ptr<RecordedExtras> extras;
};

/// Results that another run has measured, for one workload on one device.
struct Recording {
  static constexpr size_t max_bytes = size_t{1} << 30;

  std::string workload;
  std::string device;
  Problem problem;
  /// Each has the values that occur: numbers in order, then strings.
  std::vector<Parameter> parameters;
  std::vector<RecordedTrial> trials;
  /// It gives samples, and no time of its own.
  bool sampled = false;

  /// Of its trials, in any order and layout.
  std::string hash;

  /// Where the file has it.
  std::optional<RecordedStudy> study;
  /// The columns of our own CSV that tell studies apart, by name.
  Cases labels;

  /// Takes the sizes and the cases that a user has given, if any.
  void take(const Problem& given);
  /// What its results are stored under.
  Key key() const;

  /// The recorded configs. The default is in the middle of each list.
  SpaceDefinition space() const;
};

/// Whether the file's name, and for JSON its start, are those of a recording.
bool is_recording(const std::string& path);

/// The stem of `KERNEL__GPU.csv.gz`, before and after the two underscores.
std::pair<std::string, std::string> recording_names(const std::string& path);

/// Reads CSV, T4 or a Kernel Tuner cache, each perhaps gzipped. Throws InputError, with the line,
/// for a damaged file or a repeated config.
std::vector<Recording> read_recordings(const std::string& path);

/// The same for a file that must have only one.
Recording read_recording(const std::string& path);

/// Collects the trials of a file as they are read.
class RecordingBuilder {
 public:
  /// The first call fixes the parameters. A time that is not positive and finite makes a failure.
  void add(const std::vector<std::pair<std::string, Value>>& config, RecordedTrial trial);
  Recording finish() &&;

  Recording recording;

 private:
  /// For each parameter, where each value first came.
  std::vector<std::map<Value, size_t>> positions_;
};

/// The status that another tool means by `word`, or nothing for a config that it never ran.
std::optional<Status> recorded_status(const std::string& word);

/// One for each study of a file, by any text that tells them apart.
using RecordingBuilders = std::map<std::string, RecordingBuilder>;

void read_csv_recording(std::string_view text, RecordingBuilders& builders);
void read_json_recording(std::string text, RecordingBuilders& builders);

}  // namespace warptune::db
