#pragma once

#include <list>
#include <map>

#include "tuner/worker/guarded_buffer.hpp"

namespace warptune::tuner {

/// Applies the measuring rules on any back end. Buffers stay on the device between requests.
class Executor {
 public:
  explicit Executor(const DeviceInfo& device);

  Compiled compile(const Request& request);
  /// Throws VariantError unless one run gives the reference result.
  void check(const Request& request);
  Measurement measure(const Request& request);

 private:
  Executable& load(const Request& request);
  void bind_buffers(const Request& request);
  Timeline run(Executable& executable, const Request& request, bool timed);
  Timeline timed_run(Executable& executable, const Request& request);
  void warm_up(Executable& executable, const Request& request);

  DeviceInfo device_;
  std::unique_ptr<Backend> backend_;
  /// By source text, the most recent first. Finalists take turns, and all stay loaded.
  std::list<std::pair<std::string, std::unique_ptr<Executable>>> loaded_;
  std::string dataset_id_;
  std::map<std::string, GuardedBuffer> buffers_;
  std::unique_ptr<Memory> cache_filler_;
};

}  // namespace warptune::tuner
