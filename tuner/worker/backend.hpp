#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stdexcept>

#include "tuner/device/protocol.hpp"

namespace warptune::tuner {

/// A failure that one variant is to blame for.
class VariantError : public std::runtime_error {
 public:
  VariantError(Status status, const std::string& message, bool spoils_worker = false)
      : std::runtime_error(message), status(status), spoils_worker(spoils_worker) {}
  Status status;
  bool spoils_worker;
};

/// Device memory. Operations on it are in order with launches.
class Memory {
 public:
  virtual ~Memory() = default;
  virtual void write(size_t offset, std::span<const char> bytes) = 0;
  virtual void read(size_t offset, std::span<char> bytes) = 0;
  virtual void fill(size_t offset, size_t bytes, unsigned char value) = 0;
  virtual void copy_from(Memory& source, size_t source_offset, size_t offset, size_t bytes) = 0;
  /// The bytes of a kernel argument that points at the offset given to `Backend::allocate`.
  virtual std::string argument() = 0;
};

/// When one launch ran, in nanoseconds of the device's clock.
struct Interval {
  /// Empty where the timer cannot tell.
  std::optional<size_t> kernel;
  uint64_t start = 0;
  uint64_t end = 0;
};

/// Sums up the launches of one run.
class Timeline {
 public:
  /// Throws unless the interval is a real one.
  void add(const Interval& interval);
  double span_ms() const;
  const std::map<size_t, double>& kernel_ms() const { return kernel_ms_; }

 private:
  uint64_t start_ = UINT64_MAX;
  uint64_t end_ = 0;
  std::map<size_t, double> kernel_ms_;
};

/// What is wanted of a run: nothing, its `span` from the first launch's start to the last one's
/// end, or the interval of `each_launch`.
enum class Timing : unsigned char { none, span, each_launch };

/// A Program's kernels, loaded on the device.
class Executable {
 public:
  virtual ~Executable() = default;
  virtual void begin_run(Timing timing) = 0;
  /// Only CUDA has the one, and only OpenCL the other.
  virtual void set_symbol(const std::string& name, std::span<const char> bytes);
  virtual void set_local(size_t kernel, size_t argument, size_t bytes);
  /// `arguments` holds the bytes of each, and nothing for local memory.
  virtual void launch(size_t kernel, const std::array<int64_t, 3>& grid,
                      std::vector<std::string>& arguments) = 0;
  /// Keeps the launches that `enqueue` makes as a graph, without running them, for `replay`.
  virtual void record(const std::function<void()>& enqueue);
  virtual void replay();
  /// Waits for the device, so that a fault is blamed on this run.
  virtual Timeline end_run() = 0;
};

/// One device API, inside a worker.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual Compiled compile(const Program& program) = 0;
  virtual std::unique_ptr<Executable> load(const Program& program, const Compiled& compiled) = 0;
  /// Kernels see the memory from `offset` on, a multiple of 4096.
  virtual std::unique_ptr<Memory> allocate(size_t bytes, size_t offset) = 0;
  /// Whether timing each launch widens the gaps between launches.
  virtual bool tracing_disturbs() const { return false; }
  /// A running total. Throws EnvironmentError where there is none.
  virtual double energy_j();
  /// Calls `prepare` and then `run` for each pass. Only what `run` launches is counted.
  virtual Counted profile(const std::vector<std::string>& metrics,
                          const std::function<void()>& prepare, const std::function<void()>& run);
};

/// These throw EnvironmentError, saying what is missing, where there is no usable device.
std::vector<DeviceInfo> cuda_devices(const std::string& compiler);
std::vector<DeviceInfo> opencl_devices();
std::vector<DeviceInfo> vulkan_devices();

std::unique_ptr<Backend> open_cuda(const DeviceInfo& device);
std::unique_ptr<Backend> open_opencl(const DeviceInfo& device);
std::unique_ptr<Backend> open_vulkan(const DeviceInfo& device);
std::unique_ptr<Backend> open_backend(const DeviceInfo& device);

}  // namespace warptune::tuner
