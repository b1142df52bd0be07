#include "kernels/workload.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "kernels/nest/builtins.hpp"
#include "kernels/nest/nest_workload.hpp"
#include "kernels/sort_workload.hpp"

namespace warptune::kernels {
namespace {

bool is_nest_file(const std::string& target) {
  return target.ends_with(".c") || target.ends_with(".scop");
}

template <typename Map>
void reject_unknown(const Map& asked, const std::vector<std::string>& known,
                    std::string_view what) {
  for (const auto& [name, value] : asked) {
    if (std::ranges::count(known, name) > 0) continue;
    throw InputError("--{0}: unknown {0} '{1}'; this workload has {2}", what, name,
                     known.empty() ? "none" : join(known));
  }
}

}  // namespace

std::string Workload::schedule_text() const {
  throw InputError("--save-schedule is for loop nests, and {} is none", id().name);
}

Config Workload::config_from_sizes(const std::string& /*sizes*/) {
  throw InputError("--sizes is for loop nests; use --config for {}", id().name);
}

std::string Workload::sizes_from_config(const Config& /*config*/) const {
  throw InputError("--dump-sizes is for loop nests, and {} is none", id().name);
}

bool is_target(const std::string& target) {
  return target.starts_with("sort:") || find_builtin(target) != nullptr ||
         (is_nest_file(target) && std::filesystem::exists(target));
}

std::unique_ptr<Workload> open_workload(const std::string& target, const NestOptions& options,
                                        const Notify& notify) {
  if (is_nest_file(target) || find_builtin(target) != nullptr) {
    return open_nest(target, options, notify);
  }
  if (!target.starts_with("sort:")) {
    throw InputError(
        "unknown target '{}'; name a .c or .scop file, sort:u32, sort:u64, or one of {}", target,
        join(map_to_vector(builtins(), std::mem_fn(&Builtin::name))));
  }
  if (options != NestOptions{})
    throw InputError("{} takes none of the options for C files", target);
  return open_sort(target);
}

void reject_unknown_names(const Problem& asked, const std::vector<std::string>& sizes,
                          const std::vector<std::string>& cases) {
  reject_unknown(asked.sizes, sizes, "size");
  reject_unknown(asked.cases, cases, "case");
}

}  // namespace warptune::kernels
