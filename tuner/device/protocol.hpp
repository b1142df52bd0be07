#pragma once

// What the tuner and its workers say to each other.

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "core/dataset.hpp"
#include "core/trial.hpp"

namespace warptune::tuner {

struct DeviceInfo {
  int64_t ordinal = 0;
  Platform platform;
  std::string driver;
  Language language = Language::opencl;
  Limits limits;
  int64_t cache_bytes = 0;
  /// Its kernels compete with compilers for the host's cores.
  bool cpu = false;
  /// It checks accesses itself, and reports faults on standard error.
  bool simulator = false;
  /// Why it can check but not time, if so.
  std::string timer_problem;
  WARPTUNE_FIELDS(ordinal, platform, driver, language, limits, cache_bytes, cpu, simulator,
                  timer_problem)

  /// As `--device` takes it.
  std::string name() const { return platform.backend + ":" + std::to_string(ordinal); }
};

/// The usable devices of one back end, or what is missing.
struct Survey {
  std::string backend;
  std::vector<DeviceInfo> devices;
  std::string problem;
  WARPTUNE_FIELDS(backend, devices, problem)
};

struct Compiled {
  std::string binary;
  std::vector<Resources> resources;
  WARPTUNE_FIELDS(binary, resources)
};

struct Sampling {
  CacheState cache = CacheState::warm;
  int64_t least_samples = 3;
  int64_t most_samples = 20;
  /// Sampling ends after this long, once it has the least samples.
  double budget_ms = 50;
  /// If not zero, a sample slower than this ends the sampling.
  double hopeless_ms = 0;
  WARPTUNE_FIELDS(cache, least_samples, most_samples, budget_ms, hopeless_ms)
};

WARPTUNE_ENUM(Task, survey, compile, check, measure)

/// Each request is complete in itself, so a new worker can take over at any point.
struct Request {
  Task task = Task::survey;
  DeviceInfo device;
  Program program;
  std::string binary;
  Dataset dataset;
  Sampling sampling;
  WARPTUNE_FIELDS(task, device, program, binary, dataset, sampling)

  auto long_fields() { return std::array{&program.source, &binary}; }
};

struct Reply {
  Status status = Status::ok;
  std::string log;
  /// The log tells of a fault of the machine, and not of the variant.
  bool environment = false;
  /// The worker's state can no longer be trusted.
  bool spoiled = false;
  double busy_ms = 0;
  Survey survey;
  Compiled compiled;
  Measurement measurement;
  WARPTUNE_FIELDS(status, log, environment, spoiled, busy_ms, survey, compiled, measurement)

  auto long_fields() { return std::array{&compiled.binary}; }
};

/// The descriptor on which a worker finds its socket.
constexpr int worker_socket = 3;

}  // namespace warptune::tuner
