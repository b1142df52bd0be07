#pragma once

// The modelled GPU as both APIs see it. All streams share one queue, which runs in order, and
// only when the host waits for it.

#include <memory>
#include <mutex>
#include <utility>
#include <variant>

#include "tests/support/sass/hooks.hpp"
#include "tests/support/sass/journal.hpp"

namespace sass {

/// A copy, or with no source a fill, of one or more rows.
struct Transfer {
  void* to;
  const void* from;
  size_t bytes;
  int value = -1;  ///< The byte of a fill.
  size_t rows = 1, to_pitch = 0, from_pitch = 0;
};

/// The sides of a transfer that its caller says are on the device.
struct Sides {
  bool to = false, from = false;
};

/// The recording of an event. It notes the time at which the queue reaches it.
struct Stamp {
  std::shared_ptr<double> us;
};

/// Holds the queue until a word of memory has reached `value`, counting cyclically, or equals it.
struct Gate {
  const volatile uint32_t* word;
  uint32_t value;
  bool exact;
};

using Operation = std::variant<Launch, Transfer, Stamp, Gate>;
using Graph = std::vector<Operation>;
using Stream = const void*;

struct Event {
  /// Negative until the queue has reached the event.
  std::shared_ptr<double> us = std::make_shared<double>(-1);
  std::shared_ptr<Graph> capture;  ///< If it was recorded in one.
};

/// Calls throw Error if they are refused.
class Device {
 public:
  /// While a capture is open, only an allocation that is `in_stream` order is allowed.
  void* allocate(size_t bytes, Allocation::Kind kind, bool in_stream = false);
  /// Does nothing in a capture, so that the graph can be replayed.
  void free(void* memory, Stream stream = nullptr);
  /// `arguments` points to each of the kernel's arguments.
  void launch(Launch launch, void** arguments, Stream stream);
  void transfer(const Transfer& transfer, Sides sides, Stream stream);
  void hold(const Gate& gate, Stream stream);
  void synchronise(Stream stream);

  Stream new_stream() { return reinterpret_cast<Stream>(++streams_ << 8); }
  void record(Event& event, Stream stream);
  void await(const Event& event, Stream stream);
  static float elapsed_ms(const Event& start, const Event& end);
  void begin_capture(Stream stream);
  Graph end_capture(Stream stream);
  bool capturing(Stream stream) const { return captures_.contains(stream); }
  void replay(const Graph& graph, Stream stream);

  /// Runs what is queued.
  void drain();
  /// Drains the queue, and writes out what has been counted.
  void settle();
  void mark(const char* label);
  void fail(const Fault& fault);
  /// The error of the first fault. It never clears.
  Error failure() const { return failure_; }

  std::mutex mutex;
  /// The driver refuses work until a context is current. The runtime makes it so by itself.
  bool has_context = false;

 private:
  struct Queued {
    Operation operation;
    double overhead_us;
  };

  void submit(const Operation& operation, Stream stream, double overhead_us);
  void run_between_events(std::span<const Queued> work);
  double account(const Transfer& transfer);

  const bool sample_ = environment("SASS_SAMPLE") == "1";
  std::vector<Queued> queue_;
  std::map<Stream, std::shared_ptr<Graph>> captures_;
  Journal journal_;
  uintptr_t streams_ = 0;
  double clock_us_ = 0;
  Error failure_ = Error::none;
};

Device& device();

/// Does what the first call of either API does, once.
void initialise();

/// Runs one call of an API. A fault in it is left for later calls to report, as a GPU's would be.
Error attempt(auto call) {
  const std::lock_guard lock(device().mutex);
  if (device().failure() != Error::none) return device().failure();
  try {
    call();
  } catch (const Error error) {
    return error;
  } catch (const Fault& fault) {
    device().fail(fault);
  }
  return Error::none;
}

/// A handle of either API is the address of an object.
template <typename Object>
Object& object(void* handle) {
  require(handle != nullptr);
  return *static_cast<Object*>(handle);
}

template <typename Handle>
void give(Handle* handle, const void* object) {
  *handle = static_cast<Handle>(const_cast<void*>(object));
}

/// The value of a device attribute, by the number that both APIs give it.
int device_attribute(int attribute);
void set_kernel_attribute(Kernel& kernel, int attribute, int value);
/// Attributes other than clusters and cooperation only let kernels overlap, which they never do
/// here.
void set_launch_attribute(Launch& launch, int attribute, const void* value);

}  // namespace sass
