#include "tuner/run/setup.hpp"

#include <sched.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "tuner/device/architectures.hpp"
#include "tuner/device/discovery.hpp"

namespace warptune::tuner {
namespace {

using kernels::HostTimer;

/// Each worker of a CPU device holds its own copy of the buffers.
constexpr size_t most_cpu_jobs = 8;
constexpr size_t most_jobs = 256;

const std::string& first_of(const std::string& asked, const std::string& preferred) {
  return asked.empty() ? preferred : asked;
}

/// Such as `sm_90a`, or `compute_80` for PTX.
std::string cuda_target(const std::string& own, const std::string& architecture,
                        const std::string& code) {
  const std::string wanted = lower_case(first_of(architecture, own));
  const size_t digits = std::min(wanted.find_first_of("0123456789"), wanted.size());
  const std::string prefix = wanted.substr(0, digits);
  const std::string number = replace_all(wanted.substr(digits), ".", "");
  if (number.size() < 2 || number.size() > 4 || identifier("x" + number) != "x" + number ||
      (!prefix.empty() && prefix != "sm_" && prefix != "compute_"))
    throw InputError("the architecture '{}' is not one such as sm_90, sm_90a or compute_80",
                     architecture);
  const bool ptx = code.empty() ? prefix == "compute_" : code == "ptx";
  const int made_for = std::stoi(number);
  const int has = architecture_number(own);
  if (made_for > has || (!ptx && made_for / 10 != has / 10))
    throw InputError("{} for {} cannot run on this GPU, which is {}", ptx ? "PTX" : "a cubin",
                     wanted, own);
  return (ptx ? "compute_" : "sm_") + number;
}

}  // namespace

DeviceInfo configure(DeviceInfo device, const DeviceRequest& request,
                     const kernels::Preferences& preferences) {
  Platform& platform = device.platform;
  if (preferences.language && preferences.language != device.language)
    throw InputError("--device {}: the kernel is for {}", device.name(),
                     name_of(*preferences.language));
  const std::string& architecture = first_of(request.architecture, preferences.architecture);
  const std::string& code = first_of(request.code, preferences.code);
  if (device.language == Language::cuda) {
    platform.target = cuda_target(platform.target, architecture, code);
  } else if (!(architecture + code + first_of(request.compiler, preferences.compiler)).empty()) {
    throw InputError(
        "a compiler, an architecture and a kind of code can be chosen only for CUDA, and this is "
        "{}",
        device.name());
  }
  if (!request.timer.empty() && request.timer != platform.timer && request.timer != "events")
    throw InputError("--timer: '{}' is not one of {}", request.timer,
                     platform.timer == "events" ? "events" : platform.timer + ", events");
  platform.timer = first_of(request.timer, platform.timer);
  if (request.most_shared_bytes) {
    for (int64_t* limit : {&device.limits.shared_bytes, &device.properties["shared_bytes"]})
      *limit = std::min(*limit, *request.most_shared_bytes);
  }
  if (preferences.host_timer == HostTimer::none) return device;
  if (!(request.timer + request.compiler + architecture + code).empty())
    throw InputError(
        "a [host] program is built and timed as its file says, so no compiler or timer can be "
        "chosen");
  platform.compiler = "its own build";
  platform.timer = preferences.host_timer == HostTimer::traced ? injection_timer : report_timer;
  // What a program reports may be time on the host, so nothing else may run beside it.
  device.cpu = device.cpu || preferences.host_timer == HostTimer::reported;
  return device;
}

DeviceInfo choose_device(const DeviceRequest& request, const kernels::Preferences& preferences) {
  const std::string backend = preferences.language ? name_of(*preferences.language) : "";
  return configure(find_device(first_of(request.name, backend),
                               first_of(request.compiler, preferences.compiler)),
                   request, preferences);
}

void require_timer(const DeviceInfo& device) {
  if (device.platform.timer.starts_with("cupti") && !device.timer_problem.empty())
    throw EnvironmentError("{}{}", device.timer_problem,
                           device.platform.timer == "cupti" ? "; or use --timer events" : "");
}

void apply_preferences(TuneOptions& options, const kernels::Preferences& preferences) {
  options.metrics.insert(options.metrics.begin(), preferences.metrics.begin(),
                         preferences.metrics.end());
  if (options.objective.empty())
    options.objective = preferences.objective.empty() ? "time" : preferences.objective;
  if (options.over.empty()) options.over = preferences.over;
  if (options.evaluations || options.time || options.method == Method::exhaustive) return;
  options.evaluations = preferences.evaluations;
  options.fraction = preferences.fraction;
  if (preferences.seconds) options.time = Seconds(*preferences.seconds);
}

CacheState usual_cache(const DeviceInfo& device, const kernels::Preferences& preferences) {
  return device.cpu || preferences.host_timer != HostTimer::none ? CacheState::warm
                                                                 : CacheState::flushed;
}

size_t usual_jobs(const DeviceInfo& device) {
  cpu_set_t cores;
  return std::min<size_t>(sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1,
                          device.cpu ? most_cpu_jobs : most_jobs);
}

}  // namespace warptune::tuner
