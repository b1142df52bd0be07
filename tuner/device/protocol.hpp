#pragma once

// What the tuner and its workers say to each other.

#include <algorithm>
#include <array>
#include <string>
#include <variant>
#include <vector>

#include "core/counters.hpp"
#include "core/dataset.hpp"
#include "tuner/device/sampler.hpp"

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
  /// Why a CUDA GPU cannot measure energy, if so.
  std::string energy_problem;
  /// Its true limits, and what else a user's kernel may ask about it.
  Properties properties;
  /// A CUDA GPU's place on the bus, or a MIG instance's UUID.
  std::string card;
  WARPTUNE_FIELDS(ordinal, platform, driver, language, limits, cache_bytes, cpu, simulator,
                  timer_problem, energy_problem, properties, card)

  /// As `--device` takes it.
  std::string name() const { return platform.backend + ":" + std::to_string(ordinal); }
};

/// How much must be written to empty a GPU's caches, where its API does not tell their size. The
/// largest are about 128 MiB, and 256 MiB on cards with 128 GiB of memory or more.
constexpr int64_t assumed_cache_bytes(int64_t memory_bytes) {
  return std::max(int64_t{128} << 20, memory_bytes / 512);
}

/// The usable devices of one back end, or what is missing.
struct Survey {
  std::string backend;
  std::vector<DeviceInfo> devices;
  std::string problem;
  WARPTUNE_FIELDS(backend, devices, problem)
};

WARPTUNE_ENUM(Takes, unknown, integer, real, pointer, local)

/// A kernel's parameter, as far as the compiler tells. CUDA's pointers are integers.
struct Formal {
  Takes kind = Takes::unknown;
  /// Zero if unknown.
  int64_t bytes = 0;
  WARPTUNE_FIELDS(kind, bytes)
};

struct Compiled {
  std::string binary;
  std::vector<Resources> resources;
  /// For a user's code: the names that its kernels and symbols have in the binary, and the
  /// parameters of each kernel.
  std::map<std::string, std::string> lowered;
  std::map<std::string, std::vector<Formal>> signatures;
  /// The most threads that a block may have, for each of a user's CUDA kernels that says so.
  std::map<std::string, int64_t> launch_bounds;
  WARPTUNE_FIELDS(binary, resources, lowered, signatures, launch_bounds)
};

/// The timers of a program that launches its own kernels.
constexpr std::string_view injection_timer = "cupti-injection";
constexpr std::string_view report_timer = "reported";

WARPTUNE_ENUM(Task, survey, compile, check, record, measure, prove, profile, find_compiler)

/// Each request is complete in itself, so a new worker can take over at any point.
struct Request {
  Task task = Task::survey;
  DeviceInfo device;
  Program program;
  Compiled compiled;
  Dataset dataset;
  Sampling sampling;
  /// For a profile, besides the usual ones.
  std::vector<std::string> metrics;
  WARPTUNE_FIELDS(task, device, program, compiled, dataset, sampling, metrics)

  auto long_fields() { return std::array{&program.source, &compiled.binary}; }
};

/// Counters, or why there are none.
struct Counted {
  Counters counters;
  std::string problem;
  /// The problem is a metric that was asked for.
  bool unknown_metric = false;
  WARPTUNE_FIELDS(counters, problem, unknown_metric)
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
  Counted counted;
  WARPTUNE_FIELDS(status, log, environment, spoiled, busy_ms, survey, compiled, measurement,
                  counted)

  auto long_fields() { return std::array{&compiled.binary}; }
};

/// The descriptor on which a worker finds its socket.
constexpr int worker_socket = 3;

}  // namespace warptune::tuner
