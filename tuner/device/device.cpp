#include "tuner/device/device.hpp"

#include <deque>
#include <shared_mutex>
#include <thread>

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "tuner/device/card_lock.hpp"

namespace warptune::tuner {

namespace {

constexpr uintmax_t most_cached_bytes = uintmax_t{2} << 30;
/// OpenCL compiles only within a context, and each context takes some of the card's memory.
constexpr size_t max_contexts_to_compile = 4;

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

/// Empty if a new worker can run a known-good kernel. A GPU may need a moment after a kill.
std::string fault_of(const DeviceInfo& device) {
  constexpr int tries = 3;
  constexpr Seconds proof_limit{60};
  std::string fault;
  for (int i = 0; i < tries; ++i) {
    std::this_thread::sleep_for(Seconds(i));
    try {
      const Reply reply = WorkerProcess().ask({Task::prove, device}, proof_limit);
      if (reply.status == Status::ok) return "";
      fault = reply.log;
    } catch (const EnvironmentError& error) {
      fault = error.what();
    }
  }
  return fault;
}

}  // namespace

struct Device::Hardware {
  struct Card {
    WorkerProcess runner;
    std::shared_mutex use;
    /// Held while waiting for `use`, so that a stream of compilations cannot starve a timing.
    std::mutex turnstile;
    std::atomic<bool> retired = false;
    std::string retirement;
  };

  std::deque<WorkerProcess> workers;
  std::deque<Card> cards;
};

Device::Device(const std::vector<DeviceInfo>& cards, size_t lanes)
    : infos_(cards),
      binaries_("binaries", most_cached_bytes),
      hardware_(std::make_shared<Hardware>()) {
  hardware_->workers.resize(lanes);
  hardware_->cards.resize(cards.size());
}

Device Device::configured(const std::function<DeviceInfo(const DeviceInfo&)>& configure) const {
  Device other = *this;
  other.infos_ = map_to_vector(infos_, configure);
  return other;
}

size_t Device::lanes() const { return hardware_->workers.size(); }

size_t Device::card_of(size_t lane) const {
  for (size_t step = 0; step < cards(); ++step) {
    if (!hardware_->cards[(lane + step) % cards()].retired) return (lane + step) % cards();
  }
  throw DeviceLost("{}", join(retirements(), "\n"));
}

std::vector<std::string> Device::retirements() const {
  std::vector<std::string> reasons;
  for (const Hardware::Card& card : hardware_->cards) {
    if (card.retired) reasons.push_back(card.retirement);
  }
  return reasons;
}

std::optional<Reply> Device::run_on(size_t index, WorkerProcess& worker, const Request& request,
                                    Seconds limit) {
  Hardware::Card& card = hardware_->cards[index];
  if (card.retired) return std::nullopt;
  const bool timing = request.task == Task::measure;
  const Descriptor lock = timing || !request.device.cpu ? lock_card(request.device) : Descriptor();
  const auto survives = [&] {
    // A CPU does not wear out, and a proof would cost a compilation.
    const std::string fault = request.device.cpu ? "" : fault_of(request.device);
    if (fault.empty()) return true;
    card.retirement = fmt::format("{} is retired, as it cannot run a known-good kernel: {}",
                                  request.device.name(), fault);
    card.retired = true;
    return false;
  };
  try {
    Reply reply = worker.ask(request, limit);
    // The variant that was running when the card died keeps its failure. No later one is blamed.
    if (reply.spoiled && reply.status != Status::wrong) survives();
    return reply;
  } catch (const EnvironmentError&) {
    if (cards() == 1 || survives()) throw;
    return std::nullopt;
  }
}

Reply Device::ask(size_t lane, Request request, Seconds limit) {
  while (true) {
    const size_t index = card_of(lane);
    Hardware::Card& card = hardware_->cards[index];
    const DeviceInfo& info = request.device = infos_[index];
    const bool beside_card = !info.cpu && request.task == Task::compile;
    const bool needs_context =
        beside_card && info.language == Language::opencl && !request.program.host_launched();
    WorkerProcess& own =
        hardware_->workers[needs_context ? lane % (max_contexts_to_compile * cards()) : lane];
    // Opening a context is work for the GPU, so a new worker waits for the card as a run does.
    if (beside_card && (!needs_context || own.is_running_for(request)))
      return own.ask(request, limit);
    std::unique_lock turn(card.turnstile);
    std::shared_lock shared(card.use, std::defer_lock);
    std::unique_lock alone(card.use, std::defer_lock);
    if (info.cpu && request.task != Task::measure) {
      shared.lock();
      turn.unlock();
    } else {
      alone.lock();
    }
    throw_if_interrupted();
    WorkerProcess& worker = info.cpu || beside_card ? own : card.runner;
    if (std::optional<Reply> reply = run_on(index, worker, request, limit))
      return std::move(*reply);
  }
}

Reply Device::compile(size_t lane, const Program& program, Seconds limit) {
  const Request request{Task::compile, {}, for_compiler(program)};
  const Platform& platform = info().platform;
  const std::string key =
      join({WARPTUNE_VERSION, platform.backend, platform.model, platform.compiler, platform.target,
            info().driver, encode(request.program.kernels), encode(request.program.user),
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
  return ask(lane, {Task::record, {}, program, compiled, dataset}, limit);
}

Reply Device::check(size_t lane, const Program& program, const Compiled& compiled,
                    const Dataset& dataset, Seconds limit) {
  return ask(lane, {Task::check, {}, program, compiled, dataset}, limit);
}

Reply Device::measure(size_t lane, const Program& program, const Compiled& compiled,
                      const Dataset& dataset, const Sampling& sampling, Seconds limit) {
  return ask(lane, {Task::measure, {}, program, compiled, dataset, sampling}, limit);
}

Counted Device::profile(size_t lane, const Program& program, const Compiled& compiled,
                        const Dataset& dataset, CacheState cache,
                        const std::vector<std::string>& metrics, Seconds limit) {
  if (info().language != Language::cuda) return {{}, "only CUDA has hardware counters"};
  if (program.host_launched())
    return {{}, "a program that launches its own kernels needs Nsight Compute"};
  try {
    const Reply reply =
        ask(lane, {Task::profile, {}, program, compiled, dataset, {cache}, metrics}, limit);
    return reply.status == Status::ok ? reply.counted : Counted{{}, reply.log};
  } catch (const WorkerFault& fault) {
    return {{}, fault.what()};
  }
}

void Device::restart() {
  for (WorkerProcess& worker : hardware_->workers) worker.retire();
  for (Hardware::Card& card : hardware_->cards) card.runner.retire();
}

}  // namespace warptune::tuner
