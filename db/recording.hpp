#pragma once

#include "core/space.hpp"
#include "core/trial.hpp"

namespace warptune::db {

/// One config of a file of results.
struct RecordedTrial {
  Point point;
  Status status = Status::ok;
  double time_ms = 0;
  double compile_ms = 0;
  double energy_j = 0;
  std::vector<double> samples_ms;
  size_t line = 0;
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

  /// What its results are stored under. `given` adds sizes and cases.
  Key key(const Problem& given) const;

  /// The recorded configs. The default is in the middle of each list.
  SpaceDefinition space() const;
};

/// Whether the file's name, and for JSON its start, are those of a recording.
bool is_recording(const std::string& path);

/// The stem of `KERNEL__GPU.csv.gz`, before and after the two underscores.
std::pair<std::string, std::string> recording_names(const std::string& path);

/// Reads CSV, T4 or a Kernel Tuner cache, each perhaps gzipped. Throws InputError, with the line,
/// for a damaged file or a repeated config.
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

void read_csv_recording(std::string_view text, RecordingBuilder& builder);
void read_json_recording(std::string text, RecordingBuilder& builder);

}  // namespace warptune::db
