#include "tuner/device/device.hpp"

#include "core/serialize.hpp"
#include "core/text.hpp"

namespace warptune::tuner {

namespace {

constexpr uintmax_t most_cached_bytes = uintmax_t{2} << 30;

/// Only what a compiler needs of `program`.
Program for_compiler(const Program& program) {
  Program part{program.source, map_to_vector(program.kernels, [](const Kernel& kernel) {
                 return Kernel{kernel.name};
               })};
  if (!program.user) return part;
  const UserCode& user = *program.user;
  part.user = {.options = user.options,
               .headers_hash = user.headers_hash,
               .symbols = map_to_vector(user.symbols,
                                        [](const Symbol& symbol) { return Symbol{symbol.name}; }),
               .host = user.host,
               .folder = user.folder};
  return part;
}

}  // namespace

Device::Device(DeviceInfo info, size_t lanes)
    : info_(std::move(info)), binaries_("binaries", most_cached_bytes), workers_(lanes) {}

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
  const Request request{Task::compile, info_, for_compiler(program)};
  const Platform& platform = info_.platform;
  const std::string key =
      join({WARPTUNE_VERSION, platform.backend, platform.model, platform.compiler, platform.target,
            info_.driver, encode(request.program.kernels), encode(request.program.user),
            program.source});
  // An entry is a line of JSON, then the binary.
  if (const std::optional<std::string> entry =
          program.host_launched() ? std::nullopt : binaries_.find(key)) {
    Reply reply{.compiled =
                    decode<Compiled>(std::string_view(*entry).substr(0, entry->find('\n')))};
    reply.compiled.binary = entry->substr(entry->find('\n') + 1);
    return reply;
  }
  Reply reply = ask(lane, request, limit);
  if (reply.status != Status::ok || reply.compiled.binary.empty()) return reply;
  std::string binary = std::exchange(reply.compiled.binary, {});
  binaries_.store(key, encode(reply.compiled) + "\n" + binary);
  reply.compiled.binary = std::move(binary);
  return reply;
}

Reply Device::record(size_t lane, const Program& program, const Compiled& compiled,
                     const Dataset& dataset, Seconds limit) {
  return ask(lane, {Task::record, info_, program, compiled, dataset}, limit);
}

Reply Device::check(size_t lane, const Program& program, const Compiled& compiled,
                    const Dataset& dataset, Seconds limit) {
  return ask(lane, {Task::check, info_, program, compiled, dataset}, limit);
}

Reply Device::measure(size_t lane, const Program& program, const Compiled& compiled,
                      const Dataset& dataset, const Sampling& sampling, Seconds limit) {
  return ask(lane, {Task::measure, info_, program, compiled, dataset, sampling}, limit);
}

}  // namespace warptune::tuner
