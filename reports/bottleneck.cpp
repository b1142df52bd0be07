#include "reports/bottleneck.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "reports/occupancy.hpp"

namespace warptune::reports {
namespace {

/// A unit that is busier than this limits the kernel.
constexpr double busy_percent = 60;
constexpr double low_occupancy_percent = 30;
constexpr double heavy_conflict_share = 0.3;
constexpr double brief_ms = 0.01;

double or_zero(const Counters& counters, const std::string& name) {
  return counters.contains(name) ? counters.at(name) : 0;
}

}  // namespace

std::optional<Roofline> roofline_of(const db::Profile& profile) {
  const auto get = [&](const std::string& name) { return or_zero(profile.counters, name); };
  double work = 0;
  double least_seconds = 0;
  const auto peak = [&](const std::string& p) {
    return 2 * get(metric::peak_per_cycle(p + "fma")) * get(metric::sm_hertz);
  };
  for (const std::string p : {"f", "d"}) {
    const double own = get(metric::executed(p + "add")) + get(metric::executed(p + "mul")) +
                       2 * get(metric::executed(p + "fma"));
    if (own == 0 || peak(p) == 0) continue;
    work += own;
    least_seconds += own / peak(p);
  }
  const double seconds = profile.time_ms / 1000;
  const Roofline roofline{work / seconds, get(metric::dram_bytes) / seconds,
                          work > 0 ? work / least_seconds : peak("f"),
                          get(metric::peak_bytes_per_cycle) * get(metric::dram_hertz)};
  return roofline.peak_flops > 0 && roofline.peak_bytes > 0 ? std::optional(roofline)
                                                            : std::nullopt;
}

std::string bottleneck_of(const db::Profile& profile) {
  const auto get = [&](const std::string& name) { return or_zero(profile.counters, name); };
  // CUPTI's percentages are over its range, which is longer than a brief kernel.
  const Roofline roofline = roofline_of(profile).value_or(Roofline{0, 0, 1, 1});
  const double memory =
      std::max(get(metric::dram_percent), 100 * roofline.bytes / roofline.peak_bytes);
  const double compute =
      std::max(get(metric::sm_percent), 100 * roofline.flops / roofline.peak_flops);
  const double conflicts =
      get(metric::bank_conflicts) / std::max(1.0, get(metric::shared_wavefronts));
  if (memory >= std::max(busy_percent, compute))
    return fmt::format(
        "It is bound by DRAM, at {:.0f}% of its peak; only moving fewer bytes will gain much.",
        memory);
  if (conflicts >= heavy_conflict_share)
    return fmt::format(
        "Bank conflicts take {:.0f}% of its shared-memory accesses; pad or swizzle its tiles.",
        100 * conflicts);
  if (compute >= busy_percent)
    return fmt::format(
        "It is bound by the multiprocessors, at {:.0f}% of their peak; only fewer instructions "
        "will gain much.",
        compute);
  return fmt::format(
      "It is bound by latency, with DRAM at {:.0f}% and the multiprocessors at {:.0f}%: {}.",
      memory, compute,
      profile.time_ms < brief_ms ? "it is too brief to fill the GPU"
      : get(metric::occupancy_percent) < low_occupancy_percent
          ? fmt::format("its occupancy is only {:.0f}%", get(metric::occupancy_percent))
          : "its warps wait for loads, barriers or launches");
}

Facts counter_facts(const Counters& counters) {
  Facts facts;
  for (const auto& [name, what] : {std::pair{metric::dram_percent, "DRAM throughput, %"},
                                   {metric::sm_percent, "SM throughput, %"},
                                   {metric::occupancy_percent, "occupancy, %"},
                                   {metric::l1_hit_percent, "L1 hit rate, %"},
                                   {metric::l2_hit_percent, "L2 hit rate, %"},
                                   {metric::bank_conflicts, "bank conflicts"},
                                   {metric::dram_bytes, "DRAM bytes"}}) {
    if (counters.contains(name))
      facts[std::string(what) + " (counted)"] = fmt::format("{:.4g}", counters.at(name));
  }
  return facts;
}

Facts resource_facts(const Program& program, const std::vector<Resources>& resources,
                     const Properties& device) {
  Facts facts;
  const auto add = [&](const char* what, int64_t value) {
    if (value >= 0) facts[what] += (facts.contains(what) ? "/" : "") + std::to_string(value);
  };
  for (const Resources& used : resources) {
    add("registers", used.registers);
    add("spilled bytes", used.spill_bytes);
    add("shared bytes", used.shared_bytes);
    const auto kernel = std::ranges::find(program.kernels, used.kernel, &Kernel::name);
    if (kernel == program.kernels.end()) continue;
    if (const auto occupancy = occupancy_of(*kernel, used, device))
      add("most occupancy, %", occupancy->percent);
  }
  if (!program.host_launched()) add("launches", count_launches(program));
  return facts;
}

}  // namespace warptune::reports
