#include "tuner/worker/backend.hpp"

#include "core/error.hpp"

namespace warptune::tuner {

void Executable::set_symbol(const std::string& name, std::span<const char> /*bytes*/) {
  throw VariantError(Status::launch_error, "only CUDA can set the symbol " + name);
}

void Executable::set_local(size_t /*kernel*/, size_t /*argument*/, size_t /*bytes*/) {
  throw VariantError(Status::launch_error, "only OpenCL passes local memory as an argument");
}

void Executable::record(const std::function<void()>& /*enqueue*/) { Executable::replay(); }

void Executable::replay() { throw VariantError(Status::launch_error, "only CUDA has graphs"); }

double Backend::energy_j() { throw EnvironmentError("only CUDA measures energy"); }

Counted Backend::profile(const std::vector<std::string>& /*metrics*/,
                         const std::function<void()>& /*prepare*/,
                         const std::function<void()>& /*run*/) {
  throw EnvironmentError("only CUDA has hardware counters");
}

std::unique_ptr<Backend> open_backend(const DeviceInfo& device) {
  if (device.language == Language::cuda) return open_cuda(device);
  return device.language == Language::opencl ? open_opencl(device) : open_vulkan(device);
}

void Timeline::add(const Interval& interval) {
  if (interval.end < interval.start || interval.end == 0) {
    throw VariantError(Status::launch_error,
                       fmt::format("the timer gave a kernel the interval from {} to {} ns",
                                   interval.start, interval.end),
                       true);
  }
  start_ = std::min(start_, interval.start);
  end_ = std::max(end_, interval.end);
  if (!interval.kernel) return;
  kernel_ms_[*interval.kernel] += static_cast<double>(interval.end - interval.start) / 1e6;
}

double Timeline::span_ms() const {
  return end_ == 0 ? 0 : static_cast<double>(end_ - start_) / 1e6;
}

}  // namespace warptune::tuner
