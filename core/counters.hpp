#pragma once

#include <map>
#include <string>
#include <vector>

namespace warptune {

/// The values of hardware metrics, by CUPTI's names.
using Counters = std::map<std::string, double>;

namespace metric {
constexpr const char* dram_percent = "dram__throughput.avg.pct_of_peak_sustained_elapsed";
constexpr const char* sm_percent = "sm__throughput.avg.pct_of_peak_sustained_elapsed";
constexpr const char* occupancy_percent = "sm__warps_active.avg.pct_of_peak_sustained_active";
constexpr const char* l1_hit_percent = "l1tex__t_sector_hit_rate.pct";
constexpr const char* l2_hit_percent = "lts__t_sector_hit_rate.pct";
constexpr const char* bank_conflicts = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum";
constexpr const char* shared_wavefronts = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum";
constexpr const char* dram_bytes = "dram__bytes.sum";
constexpr const char* peak_bytes_per_cycle = "dram__bytes.sum.peak_sustained";
constexpr const char* dram_hertz = "dram__cycles_elapsed.avg.per_second";
constexpr const char* sm_hertz = "sm__cycles_elapsed.avg.per_second";

/// Of an operation such as `fadd` or `dfma`, over all threads.
inline std::string executed(const std::string& operation) {
  return "sm__sass_thread_inst_executed_op_" + operation + "_pred_on.sum";
}
inline std::string peak_per_cycle(const std::string& operation) {
  return executed(operation) + ".peak_sustained";
}

/// What every profile collects, where the GPU has it.
inline std::vector<std::string> usual() {
  std::vector<std::string> names = {dram_percent,      sm_percent,     occupancy_percent,
                                    l1_hit_percent,    l2_hit_percent, bank_conflicts,
                                    shared_wavefronts, dram_bytes,     peak_bytes_per_cycle,
                                    dram_hertz,        sm_hertz};
  for (const std::string precision : {"f", "d"}) {
    for (const char* operation : {"add", "mul", "fma"})
      names.push_back(executed(precision + operation));
    names.push_back(peak_per_cycle(precision + "fma"));
  }
  return names;
}
}  // namespace metric

}  // namespace warptune
