#pragma once

#include <string>
#include <vector>

#include "core/program.hpp"

namespace warptune {

WARPTUNE_ENUM(Status, ok, wrong, compile_error, launch_error, crashed, timeout)
WARPTUNE_ENUM(Purpose, search, finalist, sentinel, repeat)
WARPTUNE_ENUM(CacheState, flushed, warm)

/// What a variant was held against: an independent `reference`, the results of the `default_`
/// config, the user's `checker`, a program's `exit_status`, whatever made a `recording`, or `none`.
WARPTUNE_ENUM(Check, reference, default_, checker, exit_status, recording, none)

/// What the compiler really used for one kernel; -1 where it does not say.
struct Resources {
  std::string kernel;
  int64_t registers = -1;
  int64_t spill_bytes = -1;
  int64_t shared_bytes = -1;
  int64_t local_bytes = -1;
  WARPTUNE_FIELDS(kernel, registers, spill_bytes, shared_bytes, local_bytes)
};

/// What a GPU's sensors showed as a measurement ended; -1 where they do not say.
struct Conditions {
  int64_t sm_mhz = -1;
  int64_t memory_mhz = -1;
  int64_t celsius = -1;
  /// Such as `power_cap` or `thermal`.
  std::vector<std::string> throttled;
  int64_t other_processes = -1;
  WARPTUNE_FIELDS(sm_mhz, memory_mhz, celsius, throttled, other_processes)

  /// Why the time may not be the kernel's usual one; empty if nothing suggests that.
  std::string disturbance() const;
};

struct Measurement {
  /// Each from the start of a run's first kernel to the end of its last.
  std::vector<double> samples_ms;
  /// The mean time that a run spent in each kernel.
  std::map<std::string, double> kernel_ms;
  /// Of one run; zero if it was not measured.
  double energy_j = 0;
  /// The timed runs, those of the warm-up too.
  int64_t runs = 0;
  std::optional<Conditions> conditions;
  WARPTUNE_FIELDS(samples_ms, kernel_ms, energy_j, runs, conditions)
};

/// `values` must not be empty.
double median(std::vector<double> values);

struct Trial {
  Config config;
  Status status = Status::ok;
  std::string log;
  std::vector<Resources> resources;
  double compile_ms = 0;
  Measurement measurement;
  /// The median sample. Meaningful only if the status is `ok`.
  double time_ms = 0;
};

/// The line of a failure's log that says the most.
std::string cause_in(const std::string& log);

/// `cause` without what differs between failures of one kind.
std::string without_numbers(const std::string& cause);

/// Which text a variant was generated from, and by what.
struct WorkloadId {
  std::string name;
  std::string kind;
  std::string source_hash;
  int64_t generator_version = 0;
  /// The hash covers this too.
  Check check = Check::reference;
  bool operator==(const WorkloadId&) const = default;
  WARPTUNE_FIELDS(name, kind, source_hash, generator_version, check)
};

/// Ends the name of a timer that is used together with an energy counter.
constexpr std::string_view energy_suffix = "+energy";

/// Where and how a time was taken.
struct Platform {
  std::string model;
  int64_t multiprocessors = 0;
  int64_t memory_bytes = 0;
  std::string backend;
  std::string compiler;
  std::string target;
  std::string timer;
  bool operator==(const Platform&) const = default;
  WARPTUNE_FIELDS(model, multiprocessors, memory_bytes, backend, compiler, target, timer)
};

/// Times are comparable only under one key.
struct Key {
  WorkloadId workload;
  Problem problem;
  Platform platform;
  CacheState cache = CacheState::flushed;
  WARPTUNE_FIELDS(workload, problem, platform, cache)
};

}  // namespace warptune
