#include "tuner/device/device.hpp"

namespace warptune::tuner {

Device::Device(DeviceInfo info, size_t lanes) : info_(std::move(info)), workers_(lanes) {}

Reply Device::ask(size_t lane, const Request& request, Seconds limit) {
  if (!info_.cpu && request.task == Task::compile) return workers_[lane].ask(request, limit);
  std::unique_lock turn(turnstile_);
  if (info_.cpu && request.task != Task::measure) {
    const std::shared_lock shared(hardware_);
    turn.unlock();
    return workers_[lane].ask(request, limit);
  }
  const std::unique_lock alone(hardware_);
  return (info_.cpu ? workers_[lane] : runner_).ask(request, limit);
}

Reply Device::compile(size_t lane, const Program& program, Seconds limit) {
  return ask(lane, {Task::compile, info_, {program.source, program.kernels}}, limit);
}

Reply Device::check(size_t lane, const Program& program, const Compiled& compiled,
                    const Dataset& dataset, Seconds limit) {
  return ask(lane, {Task::check, info_, program, compiled.binary, dataset}, limit);
}

Reply Device::measure(size_t lane, const Program& program, const Compiled& compiled,
                      const Dataset& dataset, const Sampling& sampling, Seconds limit) {
  return ask(lane, {Task::measure, info_, program, compiled.binary, dataset, sampling}, limit);
}

}  // namespace warptune::tuner
