#include "tuner/cli/check_report.hpp"

#include <set>

#include "core/serialize.hpp"
#include "core/text.hpp"
#include "reports/occupancy.hpp"
#include "reports/winner.hpp"

namespace warptune::cli {
namespace {

/// One kernel of a compiled variant. What the compiler does not say is -1.
struct Usage {
  int64_t threads = 0;
  /// Its shared memory is the static and the dynamic together.
  Resources resources;
  std::optional<reports::Occupancy> occupancy;
};

std::vector<Usage> usages_of(const tuner::CompiledVariant& variant, const Properties& device) {
  std::vector<Usage> usages;
  const std::vector<Resources>& all = variant.trial.resources;
  for (const Kernel& kernel : variant.kernels) {
    const auto used = std::ranges::find(all, kernel.name, &Resources::kernel);
    if (used == all.end()) continue;
    const auto& [x, y, z] = kernel.block;
    usages.push_back({x * y * z, *used, reports::occupancy_of(kernel, *used, device)});
    usages.back().resources.shared_bytes += kernel.dynamic_shared_bytes;
  }
  return usages;
}

Json usage_json(const Usage& usage) {
  Json json = to_json(usage.resources);
  json.add("threads", usage.threads);
  if (usage.occupancy) json.add("occupancy", to_json(*usage.occupancy));
  return json;
}

std::string usage_table(const std::vector<Usage>& usages) {
  if (usages.empty()) return "";
  const auto amount = [](int64_t value, std::string_view unit) {
    return value < 0 ? "-" : fmt::format("{}{}", value, unit);
  };
  std::vector<std::vector<std::string>> rows = {
      {"kernel", "threads", "registers", "spilled", "local", "shared", "occupancy"}};
  for (const auto& [threads, used, occupancy] : usages) {
    rows.push_back({used.kernel, amount(threads, ""), amount(used.registers, ""),
                    amount(used.spill_bytes, " B"), amount(used.local_bytes, " B"),
                    amount(used.shared_bytes, " B"),
                    amount(occupancy ? occupancy->percent : -1, "%")});
    if (occupancy && occupancy->percent < 100)
      rows.back().back() += ", limited by " + replace_all(name_of(occupancy->limited_by), "_", " ");
  }
  return reports::format_table(rows);
}

/// A mistake in the source fails every variant alike, so a log that is in `shown` is not repeated.
std::string trial_text(const Trial& trial, std::set<std::string>& shown) {
  std::string head = fmt::format("{}: --config {}\n", name_of(trial.status), to_text(trial.config));
  const std::string log(trim(trial.log));
  if (log.empty()) return head;
  if (contains(log, "\n") && !shown.insert(log).second)
    return head + "  as above: " + cause_in(log) + "\n";
  return head + "  " + replace_all(log, "\n", "\n  ") + "\n";
}

Json check_json(const WorkloadId& workload, const tuner::DeviceInfo& device,
                const tuner::CheckResult& result) {
  Json::Array failures;
  for (const Trial& trial : result.failures) {
    failures.emplace_back(Json::Object{
        {"config", to_json(trial.config)}, {"status", name_of(trial.status)}, {"log", trial.log}});
  }
  return Json::Object{{"workload", workload.name},
                      {"checked_by", name_of(workload.check)},
                      {"sizes", to_json(result.problem.sizes)},
                      {"cases", to_json(result.problem.cases)},
                      {"device", device.platform.model},
                      {"passed", result.passed},
                      {"failed", failures.size()},
                      {"failures", failures}};
}

std::string tally_text(const WorkloadId& workload, const tuner::DeviceInfo& device,
                       const tuner::CheckResult& result) {
  return fmt::format("{} on {}: {} passed, {} failed\n",
                     reports::title_of(workload.name, result.problem), device.platform.model,
                     result.passed, result.failures.size());
}

}  // namespace

CheckReport report_check(const WorkloadId& workload, const tuner::DeviceInfo& device,
                         const tuner::CheckResult& result) {
  std::string text;
  std::set<std::string> shown;
  for (const Trial& trial : result.failures) text += trial_text(trial, shown);
  return {check_json(workload, device, result),
          text + tally_text(workload, device, result) + reports::check_remark(workload.check),
          result.failures.empty()};
}

CheckReport report_compilation(WorkloadId workload, const tuner::DeviceInfo& device,
                               const tuner::CompileResult& result) {
  workload.check = Check::none;
  tuner::CheckResult tally{result.problem};
  Json::Array variants;
  std::string text;
  std::set<std::string> shown;
  for (const tuner::CompiledVariant& variant : result.variants) {
    const Trial& trial = variant.trial;
    if (trial.status != Status::ok) tally.failures.push_back(trial);
    const std::vector<Usage> usages = usages_of(variant, device.properties);
    variants.emplace_back(Json::Object{{"config", to_json(trial.config)},
                                       {"status", name_of(trial.status)},
                                       {"kernels", map_to_vector(usages, usage_json)}});
    text += trial_text(trial, shown) + usage_table(usages);
  }
  tally.passed = variants.size() - tally.failures.size();
  Json json = check_json(workload, device, tally);
  json.add("compiler", device.platform.compiler);
  json.add("target", device.platform.target);
  json.add("variants", variants);
  return {json,
          text + tally_text(workload, device, tally) +
              "The variants were only compiled; no result was checked.\n",
          tally.failures.empty()};
}

}  // namespace warptune::cli
